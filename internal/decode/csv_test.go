package decode

import (
	"fmt"
	"strings"
	"testing"
)

func TestARowWithTooManyValuesComesAsText(t *testing.T) {
	const al, bob = `{"column_1":"1","user":"al","action":"read"}`, `{"log":"2,bob,read,write"}`
	for body, want := range map[string]string{
		",user,action\n1,al,read\n2,bob,read,write":   al + " " + bob,
		",user,action\n2,bob,read,write\n1,al,read\n": bob + " " + al,
		"id, user\n1, al\n2, bob, eve\n3, di\n":       `{"id":"1","user":"al"} {"log":"2, bob, eve"} {"id":"3","user":"di"}`,
		"id,user\n\n1,al\n\n2,bob,eve\n":              `{"id":"1","user":"al"} {"log":"2,bob,eve"}`,
		"a,b\nx,y,z\n":                                `{"log":"x,y,z"}`,
	} {
		wantRecords(t, reply{body: body, format: CSV}, want)
	}
	wantRecords(t, reply{body: "id,n\n1,a\n2,b,c\n3,b\n", format: CSV, records: `.[] | select(.n == "a")`}, `{"log":"2,b,c"} {"id":"1","n":"a"}`)
}

func TestLinesAboveTheHeader(t *testing.T) {
	const table, want = "id,n,who\n1,2,a\n2,3,b\n", `{"id":"1","n":"2","who":"a"} {"id":"2","n":"3","who":"b"}`
	for _, title := range []string{
		"Report, Audit\nOwner, Ann\n\n", "Report,Audit\n", "Report,Audit\nOwner,Ann\nMade,2026-01-31T12:00:00Z\n", "Report,Audit,\nOwner,Ann,\n,,\n",
		"# exported by audit\n# rows: 2\n",
	} {
		wantRecords(t, reply{body: title + table, format: CSV}, want)
		wantRecords(t, reply{body: title + table}, want)
	}
	wantRecords(t, reply{body: "Report,Audit\nwho,did,how\nal,read,ok\ncy,wrote,ok\n", format: CSV},
		`{"who":"al","did":"read","how":"ok"} {"who":"cy","did":"wrote","how":"ok"}`)

	const asWide = "Report,Audit\nid,who\n1,a\n2,b\n"
	wantRefused(t, reply{body: asWide, format: CSV}, "line 1 is not taken for the CSV's header: it may be a title")
	r := newReader("")
	r.ID = NewField(query(".id"))
	got, err := lines(t, r, "", asWide)
	equal(t, []any{got, err}, []any{`{"id":"1","who":"a"} {"id":"2","who":"b"}`, nil})
}

var headerless = []string{
	"1,alice,login\n2,bob,logout\n",
	"e1,alice,login\ne2,bob,logout\n",
	"alice,login,ok\nbob,logout,ok\n",
	"alice,10.0.0.1,login\nbob,10.0.0.2,logout\n",
	"al@example.com,login,web\ncy@example.org,logout,api\n",
	"f81d4fae-7dec-11d0-a765-00a0c91e6bf6,al,in\n081d4fbe-7dec-11d0-a765-00a0c91e6bf6,cy,out\n",
	"2026-01-30,alice,login\n2026-01-31,bob,logout\n",
}

func TestAFirstLineIsAHeaderOnlyOnEvidence(t *testing.T) {
	for _, body := range append([]string{
		"Server started, listening\nUser logged in, from home\n",
		"Starting up, please wait\n10 workers up, all idle\n11 workers up, one busy\n",
		"INFO,started\nWARN,slow\nERROR,stopped\n",
	}, headerless...) {
		var want []string
		for line := range strings.Lines(body) {
			want = append(want, fmt.Sprintf(`{"log":%q}`, strings.TrimSpace(line)))
		}
		wantRecords(t, reply{body: body, contentType: "text/plain"}, strings.Join(want, " "))
	}
	for _, body := range headerless {
		wantRefused(t, reply{body: body, contentType: "text/csv"}, "name the columns with csv_columns")
	}
	wantRecords(t, reply{body: "ipv4,sha256\n10.0.0.1,9f86d0\n"}, `{"ipv4":"10.0.0.1","sha256":"9f86d0"}`)
}

func TestGivenColumns(t *testing.T) {
	const want = `{"id":"1","user name":"al"} {"id":"2","user name":"b,c"}`
	r := newReader("")
	r.Settings.Columns = []string{"id", "user name"}
	for _, body := range []string{
		"1,al\n2,\"b,c\"\n", "1;al\r\n2;b,c", "1\tal\n\n2\tb,c\n", "id;user name\n1;al\n2;b,c\n", "sep=|\n1|al\n2|b,c\n", "1, al\n2, \"b,c\"\n",
	} {
		got, err := lines(t, r, "text/plain", body)
		equal(t, []any{got, err}, []any{want, nil})
	}
	for body, want := range map[string]string{
		"1,al,x\n2,bo,y\n":     "csv_columns names 2 columns",
		"user name,id\nal,1\n": "the CSV has a header",
		"Service unavailable":  "not the CSV",
	} {
		if _, err := lines(t, r, "text/csv", body); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", body, err, want)
		}
	}
}

func TestStrayQuotes(t *testing.T) {
	for _, separator := range []string{"\t", ","} {
		for _, strays := range []map[int]string{
			{0: `"open`}, {3: `"open`, 399: `5 inches"`}, {3: `"open`, 6: `shut"`}, {3: `"open`, 200: `"again`},
			{398: `"open`}, {7: `"Bob" said`}, {7: `"`}, {1: `"`, 300: `"`},
		} {
			body, want := "id,note,n\n", []any{}
			for i := range 400 {
				note, isStray := strays[i]
				if !isStray {
					note = "fine"
				}
				body += fmt.Sprintf("%d,%s,1\n", i, note)
				want = append(want, object{"id": fmt.Sprint(i), "note": note, "n": "1"})
			}
			equal(t, valuesOf(batchOf(t, newReader(""), strings.ReplaceAll(body, ",", separator))), want)
		}
	}
	wantRecords(t, reply{body: "id\tnote\n1\t\"Error\n\tat a\n\tat b\"\n"}, `{"id":"1","note":"Error\n\tat a\n\tat b"}`)
	wantRecords(t, reply{body: "id,note\n1,\"Hello,\nwell, yes\nbye, Al\"\n"}, `{"id":"1","note":"Hello,\nwell, yes\nbye, Al"}`)
	wantRecords(t, reply{body: "id\tnote\n1\tx\n2\t\"open\n"}, `{"id":"1","note":"x"} {"id":"2","note":"\"open"}`)
	wantRefused(t, reply{body: "id,note\n1,x\n2,\"first line\n"}, "cut off at line 3")
}

func TestExtendedLogs(t *testing.T) {
	for body, want := range map[string]string{
		"#Software: IIS\r\n#Fields: date c-ip cs(User-Agent)\r\n#Date: 2026\r\n2026-01-31 ::1 \"a b\"\r\n" +
			"#Software: IIS\r\n#Fields: date s-port c-ip\r\n2026-02-01 80 -\r\n2026-02-01 80\r\n": `{"date":"2026-01-31","c-ip":"::1","cs(User-Agent)":"a b"} ` +
			`{"date":"2026-02-01","s-port":"80","c-ip":"-"} {"log":"2026-02-01 80"}`,
		"#Version: 1.0\n#Fields: date x-edge\n2026-01-31\tLAX 1\n":         `{"date":"2026-01-31","x-edge":"LAX 1"}`,
		"#separator \\x09\n#fields\tts\tuid\n#types\ttime\tstring\n1\tC\n": `{"ts":"1","uid":"C"}`,
		"#Fields: date-time,subject\n2026-01-31,\"a, b\"\n":                `{"date-time":"2026-01-31","subject":"a, b"}`,
		"#Fields: date time\n": "",
	} {
		wantRecords(t, reply{body: body, contentType: "text/plain"}, want)
	}
}
