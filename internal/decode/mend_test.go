package decode

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"http_loader/internal/decode/format"
)

func asLog(text string) string { return string(format.AppendLog(nil, []byte(text))) }

var flawedValues = []string{
	"NaN", "-Infinity", "undefined", "007", "[1,nan]", `{"a":1,}`, strings.Repeat("9", 5000),
	"\"a\tb\"", "\"a\nb\"", "\"\x1b[0m\x00\"", `"C:\Users\x"`, `"\u12"`, `"C:\"`, `"a "b", c"`, "{\"a\tb\":1}",
	strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), strings.Repeat(`{"a":`, 2e4) + `"]"` + strings.Repeat("}", 2e4),
}

func TestAMalformedEventComesAsText(t *testing.T) {
	const first, last = `{"id":1,"t":1769860801}`, `{"id":3,"t":1769860803}`
	for _, value := range flawedValues {
		flawed := `{"v":` + value + `,"t":1769860802,"id":2}`
		list, rows := first+","+flawed+","+last, first+"\n"+flawed+"\n"+last
		for _, c := range []reply{
			{body: `{"items":[` + list + `],"next":"n"}`, records: ".items"},
			{body: `{"items":[` + list + `],"next":"n"}`, records: ".items[] | select(.id > 0)"},
			{body: `{"items":[` + list + `],"next":"n"}`, records: ".items | sort_by(.t)"},
			{body: zipped("a", "["+first+"]", "b", "["+flawed+","+last+"]")},
			{body: rows},
			{body: rows, records: "sort_by(.t)"},
		} {
			r := newReader(c.records)
			r.ID, r.Time, r.Identify = NewField(query(".id")), NewField(query(".t")), true
			page, err := r.Read(t.Context(), strings.NewReader(c.body), origin(""))
			if err != nil || page.Mismatch != nil {
				t.Fatalf("%.200q with %s: %v, %+v", c.body, c.records, err, page)
			}
			tally := page.Records.Tally()
			equal(t, []int{tally.Met, tally.AsText, tally.NoID, tally.NoTime, tally.Times.Rises}, []int{3, 1, 0, 0, 2})
			equal(t, string(encoded(page.Records)), first+"\n"+asLog(flawed)+"\n"+last+"\n")
		}
	}
}

func TestWhatAQueryRemovesFromAMalformedEventStaysOut(t *testing.T) {
	const body = `[{"id":1,"token":"secret","v":NaN}]`
	wantRecords(t, reply{body: body, records: ".[] | del(.token)"}, `{"id":1,"v":"NaN"}`)
	wantRecords(t, reply{body: body, records: ".[] | {id}"}, `{"id":1}`)
}

func TestAMalformedBodyThatIsCutOffFails(t *testing.T) {
	for _, value := range flawedValues {
		body := `{"items":[{"v":` + value + `},{"m":"{\"a\":[\"b\"]}]}"}]}`
		for length := 1; length < len(body) && len(body) < 100; length++ {
			wantRefused(t, reply{body: body[:length], records: ".items"}, "")
		}
	}
	for _, body := range []string{
		`{"items":[],"next":undefined}`, `{"items":[{"a":"x},{"a":"y"}]}`, `{"items":[{"a":1},Timeout]}`, "{\"items\":[\n{\"a\":1}\n",
	} {
		wantRefused(t, reply{body: body, records: ".items"}, "the JSON is")
	}
}

func TestALineThatIsNotJSONComesAsText(t *testing.T) {
	const a, b = `{"n":1}`, `{"n":2}`
	for _, line := range []string{"panic: oh", `{"n":`, `{"n":"open`, `{"n":[`, `{'n': 1}`, `{"n":1} and`, "404", `"x"`, "[", "}"} {
		text := asLog(line)
		wantRecords(t, reply{body: a + "\n" + line + "\r\n" + b}, a+" "+text+" "+b)
		wantRecords(t, reply{body: line + "\n" + a + "\n" + b + "\n"}, text+" "+a+" "+b)
		wantRecords(t, reply{body: gzipped(a + "\n" + b + "\n" + line + "\n")}, a+" "+b+" "+text)
		wantRecords(t, reply{body: a + "\n" + line + "\n" + b, records: ".[] | select(.n > 1)"}, text+" "+b)
		wantRecords(t, reply{body: a + "\n" + line + "\n" + b, records: "reverse"}, text+" "+b+" "+a)
		wantRecords(t, reply{body: `{"e":[` + a + "]}\n" + line + "\n" + `{"e":[` + b + "]}", records: ".e"}, text+" "+a+" "+b)

		wantRefused(t, reply{body: gzipped(a + "\n" + b + "\n" + line)}, "the JSON is")
		wantRefused(t, reply{body: a + "\n" + b + "\n" + line + "\n"}, "the JSON is")
	}
}

func TestMalformedXMLComesAsText(t *testing.T) {
	for _, flaw := range []string{
		"<m>&#x1B;[0m</m>", "<m>\x1b\x00</m>", `<m a="&#1;"/>`, `<m a="<">x</m>`, "<m>AT&T &nope;</m>", "<m>1 < 2</m>", "<m><![CDATA[\x01]]></m>",
		"<m>a<br>b</m>", "<m>a</b></m>", "<m>]]></m>", strings.Repeat("<a>", 1001) + strings.Repeat("</a>", 1001),
	} {
		flawed := `<e n="2">` + flaw + "<id>2</id></e>"
		body := "<log><e><id>1</id></e>" + flawed + "<e><id>3</id></e><next>a?b=1&copy=2</next></log>"
		for _, records := range []string{".log.e", ".log.e | sort_by(.id)"} {
			if records != ".log.e" && strings.ContainsAny(flaw, "b") {
				continue // tags that do not match are mended only within a known event
			}
			r := newReader(records)
			r.ID, r.Need = NewField(query(".id")), query(".log.next").Need()
			page, err := r.Read(t.Context(), strings.NewReader(body), origin(""))
			if err != nil {
				t.Fatalf("%.100q: %v", flaw, err)
			}
			next, _ := below(page.Body, []string{"log", "next"})
			equal(t, []any{page.Records.Tally().NoID, next}, []any{0, "a?b=1&copy=2"})
			equal(t, string(encoded(page.Records)), `{"id":"1"}`+"\n"+asLog(flawed)+"\n"+`{"id":"3"}`+"\n")
		}
		for length := 1; length < len(body) && len(body) < 200; length++ {
			wantRefused(t, reply{body: body[:length], records: ".log.e"}, "cut off")
		}
	}
	wantRecords(t, reply{body: "<log><e>Zo\xeb</e></log>", records: ".log.e"}, "{\"value\":\"Zo\ufffd\"}")
	wantRecords(t, reply{body: `<?xml version="1.1"?><log><e>a</e></log>`, records: ".log.e"}, `{"value":"a"}`)
}

func TestManyFlawsAreAllMended(t *testing.T) {
	const events = 30_000
	for _, c := range []reply{
		{body: "[" + strings.Repeat(`{"v":NaN},`, events-1) + `{"v":NaN}]`},
		{body: strings.Repeat("{\"v\":[\n{}\n", events/2)},
		{body: "<log>" + strings.Repeat("<e>&#1;</e>", events) + "</log>", records: ".log.e"},
		{body: "<log>" + strings.Repeat("<e>&#1;</e>", events) + "</log>", records: ".log.e | reverse"},
	} {
		got, err := c.read(t)
		equal(t, []any{strings.Count(got, "} {") + 1, err}, []any{events, nil})
	}
}

func TestNDJSONOfOneLine(t *testing.T) {
	for c, want := range map[reply]string{
		{body: `{"cursor":"c"}`}:                                "",
		{body: `{"cursor":null,"count":0}` + "\n"}:              "",
		{body: `{"cursor":"c"}`, records: ".[:-1]"}:             "",
		{body: `{"cursor":"c"}`, records: "map(select(.id))"}:   "",
		{body: `{"id":1,"who":"a"}`}:                            `{"id":1,"who":"a"}`,
		{body: `{"message":"slow down"}`}:                       "refused",
		{body: `{"cursor":null,"error":"timeout"}`}:             "refused",
		{body: `{"cursor":"c","events":[{"id":1},{"id":2}]}`}:   "refused",
		{body: `{"id":"request","events":[{"id":1},{"id":2}]}`}: "refused",
	} {
		r := newReader(cmp.Or(c.records, ".[] | select(.id)"))
		r.ID, r.Need = NewField(query(".id")), query(".cursor").Need()
		got, err := lines(t, r, "application/json", c.body)
		if err != nil {
			got = "refused"
		}
		equal(t, fmt.Sprint(c, got), fmt.Sprint(c, want))
	}
}
