package decode

import (
	"fmt"
	"strings"
	"testing"
)

func TestAMisspeltLastNameInXML(t *testing.T) {
	for c, want := range map[reply]string{
		{body: `<log><next>c</next><event id="1"/><event id="2"/></log>`, records: ".log.evnt"}: "<log> has no <evnt>, but has <event>",
		{body: `<log><event id="1"/><event id="2"/></log>`, records: ".log.item[]"}:             "but has <event>",
		{body: `<log><e/><e/></log>`, records: ".log.item | map(.tags // [])"}:                  "but has <e>",
		{body: `<a><b><id>1</id><id>2</id></b></a>`, records: ".a.b.ids"}:                       "<b> has no <ids>, but has <id>",
		{body: `<log><Event><n>1</n></Event></log>`, records: ".log.events"}:                    "but has <Event>",
		{body: `<log><events><event>1</event></events></log>`, records: ".log.event"}:           "but has <events>",
	} {
		wantRefused(t, c, want)
	}
	r := newReader(".log.item")
	r.ID, r.Time = NewField(query(`.["@id"]`)), NewField(query(".at"))
	_, err := lines(t, r, "", `<log><account id="1"/><event id="1"><at>0</at></event></log>`)
	equal(t, strings.Contains(fmt.Sprint(err), "but has <event> ("), true)
	got, err := lines(t, r, "", `<log><account id="1"/></log>`)
	equal(t, []any{got, err}, []any{"", nil})
}

func TestAnEmptyPageOfXMLStaysEmpty(t *testing.T) {
	for body, records := range map[string]string{
		`<log/>`: ".log.event",
		`<log events="0"><events>0</events></log>`:                                  ".log.event",
		`<log><paging><next>c</next></paging><request id="7"/></log>`:               ".log.event",
		`<feed><link rel="self"/><link rel="next"/><author><name/></author></feed>`: ".feed.entry",
		`<log><column>a</column><column>b</column></log>`:                           ".log.event // []",
	} {
		wantRecords(t, reply{body: body, records: records}, "")
	}
}

func TestTheTagsOfXMLMustMatch(t *testing.T) {
	for body, want := range map[string]string{
		`<a><d></c></a>`:     "<d> is closed by </c>",
		`<a><b><b></b></a>`:  "<b> is closed by </a>",
		`<a><p:d></q:d></a>`: "<p:d> is closed by </q:d>",
		`<a><b/></a></a>`:    "</a> closes nothing",
		`<a><b/>`:            "<a> is not closed",
	} {
		wantRefused(t, reply{body: body, records: ".a.b"}, want)
	}
}

func TestNothingOfOneXMLEventStaysInTheNext(t *testing.T) {
	var wide, want strings.Builder
	for n := range 20 {
		fmt.Fprintf(&wide, "<m%d>a</m%[1]d>", n)
		fmt.Fprintf(&want, `,"m%d":["a","a"]`, n)
	}
	event, record := `<e m9="x">`+wide.String()+wide.String()+"t</e>", `{"@m9":"x"`+want.String()+`,"#text":"t"}`
	wantRecords(t, reply{body: "<log>" + event + "<e><m9/></e>" + event + "</log>", records: ".log.e"}, record+` {"m9":""} `+record)
}
