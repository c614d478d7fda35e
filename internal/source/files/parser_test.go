package files

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"http_loader/internal/decode/format"
)

var written = time.Date(2026, 1, 15, 0, 0, 0, 0, time.UTC)

func local(year int, month time.Month, day int) string {
	return time.Date(year, month, day, 8, 5, 9, 0, time.Local).Format(time.RFC3339)
}

var syslogLines = map[string]string{
	"Jan  3 08:05:09 web sshd[42]: in: a": `{"time":"` + local(2026, 1, 3) + `","host":"web","ident":"sshd","pid":"42","message":"in: a"}`,
	"<13>Dec 31 08:05:09 cron: ran":       `{"pri":"13","time":"` + local(2025, 12, 31) + `","ident":"cron","message":"ran"}`,
	"Feb 29 08:05:09 web -- MARK --":      `{"time":"` + local(2024, 2, 29) + `","host":"web","message":"-- MARK --"}`,
	"2026-01-03T08:05:09.5+01:00 web kernel: [1.2] a\n b": `{"time":"2026-01-03T08:05:09.5+01:00","host":"web","ident":"kernel",` +
		`"message":"[1.2] a\n b"}`,
	`<165>1 2026-01-03T08:05:09Z web app - ID7 [a@1 k="x\"]"][b] ` + "\ufeff-": `{"pri":"165","time":"2026-01-03T08:05:09Z","host":"web",` +
		`"ident":"app","msgid":"ID7","extradata":"[a@1 k=\"x\\\"]\"][b]","message":"-"}`,
	"<0>1 - - - - - -": `{"pri":"0","message":""}`,
	"started":          "",
}

func TestSyslog(t *testing.T) {
	for line, want := range syslogLines {
		if got := Syslog(time.Local)(nil, []byte(line), written); string(got) != want {
			t.Errorf("%q:\n got %s\nwant %s", line, got, want)
		}
	}
}

const accessLine = `192.0.2.7 - ann [31/Jan/2026:12:00:00 +0100] "GET /a?b HTTP/1.1" 200 512 "-" "curl/8"`

func TestGrok(t *testing.T) {
	const access = `"http.request.method":"GET","http.response.body.size":512,"http.response.status_code":200,"http.version":"1.1",` +
		`"source.address":"192.0.2.7","timestamp":"31/Jan/2026:12:00:00 +0100","url.original":"/a?b","user.name":"ann"`
	for _, c := range [][3]string{
		{"apache_combined", accessLine, "{" + access + `,"user_agent.original":"curl/8"}`},
		{"nginx", accessLine + " 0.2", `{"extra":"0.2",` + access + `,"user_agent.original":"curl/8"}`},
		{"apache_common", strings.TrimSuffix(accessLine, ` "-" "curl/8"`), "{" + access + "}"},
		{"apache_common", accessLine, ""},
		{"COMMONAPACHELOG", accessLine, "{" + access + "}"},
		{`(?P<a>\w+) %{NUMBER:b:float} %{WORD:c:bool}`, "x 1.5 true", `{"a":"x","b":1.5,"c":true}`},
		{`%{INT:n:int}`, "9007199254740993", `{"n":9007199254740993}`},
		{`%{WORD:n:float}`, "NaN", ""},
	} {
		parse, err := Grok(c[0])
		if err != nil {
			t.Fatal(err)
		}
		if got := parse(nil, []byte(c[1]), written); string(got) != c[2] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[2])
		}
	}
}

// FuzzParsers checks that whatever is made of a line is JSON.
func FuzzParsers(f *testing.F) {
	for line := range syslogLines {
		f.Add([]byte(line))
	}
	f.Add([]byte(accessLine))
	nginx, err := Grok("nginx")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		for _, parse := range []format.Parser{Syslog(time.UTC), nginx} {
			if got := parse(nil, line, written); got != nil && !json.Valid(got) {
				t.Errorf("got %s", got)
			}
		}
	})
}
