package files

import (
	"fmt"
	"reflect"
	"testing"
)

var (
	fullEntry = entry{
		path: `/var/log/"a".log`, stat: stat{fileID{-1, 1 << 40}, 9000, 1769860800e9, 1769860801e9},
		mark:   mark{offset: 8000, open: 12, lines: 70, sum: sum{1, 1 << 31}, head: 3, tail: 4},
		before: mark{offset: 5000, open: 1, lines: 40, sum: sum{5, 6}, head: 3, tail: 7},
		since:  1769860000e9, orphaned: 1769860900, unread: true, rotated: true,
	}
	// savedEntries is what the first release writes for fullEntry and an empty one.
	savedEntries = `[{"path":"/var/log/\"a\".log","offset":8000,` +
		`"rest":"AYCAgICAQNCMAYCAnN6nweePMYCo8pevweePMYCA4qLfkuePMci875cNAAEBGIwBAQAAAAAAAIADAAAABAAAAJBOAlAFAAAABgAAAAMAAAAH"},` +
		`{"path":"","offset":0,"rest":""}]`
)

func TestSavedFormDoesNotChange(t *testing.T) {
	want := []*entry{&fullEntry, {}}
	if got := newRegistry(want).journal.versions.AppendJSON(nil); string(got) != savedEntries {
		t.Errorf("got %s", got)
	}
	if got, err := decodeEntries([]byte(savedEntries)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestASnapshotIsNotChangedByLaterSteps(t *testing.T) {
	e := &entry{path: "/a"}
	l := newRegistry([]*entry{e})
	snapshot := l.journal.versions
	for offset := range int64(1000) {
		l.move(e, mark{offset: offset})
	}
	l.forget(e)
	got := string(snapshot.AppendJSON(nil)) + string(l.journal.versions.AppendJSON(nil))
	if got != `[{"path":"/a","offset":0,"rest":""}][]` || len(l.journal.versions) > 100 || len(l.byHead) > 0 {
		t.Errorf("got %s from %d versions", got, len(l.journal.versions))
	}
}

// FuzzRestore checks that a damaged position is refused, or else can be saved again.
func FuzzRestore(f *testing.F) {
	f.Add([]byte(savedEntries))
	f.Fuzz(func(t *testing.T, text []byte) {
		if snapshot, err := New(Options{}).Restore(text); err == nil {
			if _, err := decodeEntries(snapshot.AppendJSON(nil)); err != nil {
				t.Error(err)
			}
		}
	})
}

func BenchmarkSnapshot(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			l := newRegistry(nil)
			for n := range int64(count) {
				l.add(&entry{path: fmt.Sprintf("/var/log/app/%d.log", n), stat: stat{id: fileID{1, n}}, mark: fullEntry.mark})
			}
			for b.Loop() {
				l.journal.versions.AppendJSON(nil)
			}
		})
	}
}
