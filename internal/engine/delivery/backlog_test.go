package delivery

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// backlogOf makes a write of each text, and a record of each of its letters.
func backlogOf(writes ...string) *backlog {
	b := &backlog{intake: oneWrite}
	for _, write := range writes {
		b.push(bytes.Split([]byte(write), nil))
	}
	return b
}

func upTo(records int) func(size, count int) bool {
	return func(_, count int) bool { return count <= records }
}

func wantRecords(t *testing.T, p *batch, want string) {
	t.Helper()
	var got []byte
	for _, r := range p.records {
		got = append(got, r.data...)
	}
	if string(got) != want {
		t.Fatalf("the batch holds %q, want %q", got, want)
	}
}

func TestAWriteIsSettledOnlyWithAllBeforeIt(t *testing.T) {
	b := backlogOf("ab", "c", "de")
	first, second := b.takeWaiting(upTo(1)), b.takeWaiting(upTo(3))
	wantRecords(t, first, "a")
	wantRecords(t, second, "bcd")
	var settled []uint64
	for _, p := range []*batch{second, first, &b.waiting} {
		b.settle(p, 0, len(p.records))
		settled = append(settled, b.settledWrites())
	}
	if !slices.Equal(settled, []uint64{0, 2, 3}) || b.bytes != 0 || b.waitingBytes != 0 {
		t.Fatalf("settled %v, and left %d bytes of which %d wait", settled, b.bytes, b.waitingBytes)
	}
}

func TestARefusedBatchIsOversizeOnlyIfAllItsPartsPass(t *testing.T) {
	for partRefused, want := range map[bool][]int{false: {0, 0, 5}, true: {0, 0, 0}} {
		b := backlogOf("abcde")
		b.divide(b.takeWaiting(upTo(5)), 3)
		var sizes []int
		for i, records := range []string{"ab", "cd", "e"} {
			part := b.takePart()
			wantRecords(t, part, records)
			if partRefused && i == 1 {
				part.blame()
			}
			b.settle(part, 0, len(records))
			sizes = append(sizes, part.finish())
		}
		if !slices.Equal(sizes, want) || b.settledWrites() != 1 {
			t.Errorf("with a refused part %v: sizes %v, want %v; %d writes settled", partRefused, sizes, want, b.settledWrites())
		}
	}
}

func TestProbesTryTheNewestAndOthersButNotTheRecordThatFailed(t *testing.T) {
	b := backlogOf("a", "bcd")
	failed := b.takeWaiting(upTo(1))
	var tried []byte
	for round := range 6 {
		candidates := b.candidates(failed, round)
		if newest := candidates[len(candidates)-1].record.data; string(newest) != "d" {
			t.Fatalf("round %d ends with %q", round, newest)
		}
		tried = append(tried, candidates[0].record.data...)
	}
	slices.Sort(tried)
	if string(slices.Compact(tried)) != "bcd" {
		t.Fatalf("tried %q", tried)
	}
	b.settle(&b.waiting, 0, 3)
	if last := b.candidates(failed, 0); len(last) != 1 || last[0].batch != failed {
		t.Fatalf("with nothing else left, the candidates are %v", last)
	}
}

func TestWritesWaitForTheIntakeAndForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := backlogOf("a")
		wantReady := func(want bool, when string) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if got := b.ready(ctx) == nil; got != want {
				t.Fatalf("%s: ready is %v", when, got)
			}
		}
		wantReady(false, "with one write waiting")
		time.AfterFunc(time.Second, func() { b.setIntake(readAhead) })
		wantReady(true, "once it reads ahead")
		b.push([][]byte{make([]byte, mostKept)})
		offered := b.takeWaiting(upTo(2))
		wantReady(false, "while all that it may keep is being offered")
		b.settle(offered, 0, 2)
		wantReady(true, "after that")
	})
}
