package decode

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"http_loader/storage"
)

// unpack decodes Fluent Bit's log events.
func unpack(t testing.TB, data []byte) (times []time.Time, records []any) {
	t.Helper()
	for len(data) > 0 {
		equal(t, string(data[:4])+string(data[12:13]), "\x92\x92\xd7\x00\x80")
		times = append(times, time.Unix(int64(binary.BigEndian.Uint32(data[4:])), int64(binary.BigEndian.Uint32(data[8:]))).UTC())
		record, rest, err := msgp.ReadIntfBytes(data[13:])
		must(err)
		records, data = append(records, record), rest
	}
	return times, records
}

func batchOf(t testing.TB, r *Reader, body string) *Batch {
	t.Helper()
	page, err := r.Read(t.Context(), strings.NewReader(body), origin(""))
	must(err)
	must(page.Mismatch)
	return page.Records
}

type object = map[string]any

func TestMsgPackValues(t *testing.T) {
	r := newReader("")
	r.Encoding = MsgPack
	long := strings.Repeat("é", 40_000)
	_, got := unpack(t, encoded(batchOf(t, r, `[{"i":9007199254740993,"u":18446744073709551615,"min":-9223372036854775808,
		"big":18446744073709551616,"f":1.5e3,"inf":1e999,"s":"a\n\u00e9\ud83d\ude00\ud800`+"\xff"+`","l":[true,false,null,{}],
		"long":"`+long+`"}, [`+strings.Repeat("null,", 70_000)+`null]]`)))
	equal(t, got, []any{
		object{
			"i": uint64(9007199254740993), "u": uint64(math.MaxUint64), "min": int64(math.MinInt64), "big": "18446744073709551616",
			"f": 1500.0, "inf": "1e999", "s": "a\né😀\ufffd\ufffd", "l": []any{true, false, nil, object{}}, "long": long,
		},
		object{"value": make([]any, 70_001)},
	})
}

func TestWhatIsTooDeepForFluentBitGoesAsText(t *testing.T) {
	r := newReader("")
	r.Encoding = MsgPack
	_, got := unpack(t, encoded(batchOf(t, r, strings.Repeat(`{"a":`, packDepth+1)+"1"+strings.Repeat("}", packDepth+1))))
	value := got[0]
	for range packDepth {
		value = value.(object)["a"]
	}
	equal(t, value, `{"a":1}`)
}

func TestTimes(t *testing.T) {
	fetched, own := time.Unix(1800000000, 0).UTC(), time.Date(2026, 1, 31, 12, 0, 0, 5e6, time.UTC)
	for _, path := range []string{".a.t", ".x // .a.t"} {
		r := newReader("")
		r.Encoding, r.Time, r.DefaultTime, r.NotAfter = MsgPack, NewField(query(path)), fetched, own.Add(time.Hour)
		b := batchOf(t, r, `[{"a":{"t":"2026-01-31T13:00:00.005+01:00"}}, {"a":{"t":1769860800005}}, {"a":{"t":"2026-02-01"}},
			{}, {"a":3}, {"a":{"t":"soon"}}, {"a":{"t":"0001-01-01T00:00:00Z"}}, {"a":{"t":"9999-01-01"}}]`)
		tally := b.Tally()
		equal(t, []any{tally.Met, tally.NoTime, tally.NoID, tally.BadTime}, []any{8, 5, 0, "soon"})
		equal(t, []any{tally.Times.Oldest.UTC(), tally.Times.Rises, tally.Times.Falls}, []any{own, 1, 0})
		times, _ := unpack(t, encoded(b))
		equal(t, times, []time.Time{own, own, fetched, fetched, fetched, fetched, fetched})
	}
}

func TestIDs(t *testing.T) {
	// Each letter stands for an id, in the order in which they first come.
	for _, c := range []struct{ path, first, second, want string }{
		{".id", `[{"id":1,"v":1},{"id":"x"}]`, `[{"v":2,"id":1},{"id":"y"}]`, "abac"},
		{".id", `[{"id":9007199254740993}]`, `[{"id":9007199254740992}]`, "ab"},
		{".id", `[{"v":1},{"id":null},{"id":""}]`, `[{"v":2},{"v":1}]`, "abcda"},
		{"[.a, .b]", `[{"a":1,"b":2},{"a":1,"v":1}]`, `[{"b":2,"a":1},{"a":1,"v":2}]`, "abac"},
		{"", `[{"v":1},{"v":1}]`, `[{"v":1},{"v":2},{"v":1},{"v":1}]`, "abacbd"},
		{"", "a,b\n1,2\n", "b;x\n1;2\n", "ab"},
		{"", "a,b\n1,2\n", "a;b\r\n\"1\";2\r\n", "aa"},
	} {
		r := newReader("")
		if r.Identify = true; c.path != "" {
			r.ID = NewField(query(c.path))
		}
		letters, got := map[storage.ID]rune{}, ""
		for _, id := range append(batchOf(t, r, c.first).IDs(), batchOf(t, r, c.second).IDs()...) {
			if letters[id] == 0 {
				letters[id] = 'a' + rune(len(letters))
			}
			got += string(letters[id])
		}
		equal(t, got, c.want)
	}
}

func TestEnvelopeAndSourceTagInBothEncodings(t *testing.T) {
	const body = `[{"t":"2026-01-31T12:00:00Z","source":"own"}, { }, "x"]`
	event := object{"t": "2026-01-31T12:00:00Z", "source": "own"}
	wrap := func(event any, ts string) any {
		return object{"event": event, "ts": ts, "source": "okta", "endpoint": "https://api.test/events", "meta": object{"request_id": "r1"}}
	}
	for _, c := range []struct {
		envelope, tag string
		want          []any
	}{
		{"okta", "", []any{wrap(event, "2026-01-31T12:00:00Z"), wrap(object{}, "2027-01-15T08:00:00Z"), wrap("x", "2027-01-15T08:00:00Z")}},
		{"", "web", []any{event, object{"source": "web"}, object{"value": "x", "source": "web"}}},
	} {
		for _, encoding := range []Encoding{MsgPack, JSONLines} {
			r, from := newReader(""), origin("")
			r.Encoding, r.Envelope, r.SourceTag = encoding, c.envelope, c.tag
			r.Time, r.DefaultTime = NewField(query(".t")), time.Unix(1800000000, 0)
			from.Header.Set("X-Okta-Request-Id", "r1")
			page, err := r.Read(t.Context(), strings.NewReader(body), from)
			must(err)
			var got []any
			if encoding == MsgPack {
				_, got = unpack(t, encoded(page.Records))
			} else {
				got, _ = decodeAll(encoded(page.Records))
			}
			equal(t, got, c.want)
		}
	}
}

func TestRendered(t *testing.T) {
	for text, want := range map[string]string{
		"":            "",
		`{"a":1}`:     `{"a":1}`,
		`[{"a":1},2]`: `{"index":0,"value":{"a":1}}` + "\n" + `{"index":1,"value":2}`,
		"12":          `{"value":12}`,
		"[1] up":      `{"value":"[1] up"}`,
	} {
		b, err := newReader("").Rendered(t.Context(), text)
		equal(t, []any{strings.TrimSpace(string(encoded(b))), err}, []any{want, nil})
	}
}
