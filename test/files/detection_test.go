package files_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestLogsThatStartLikeAnotherFormat(t *testing.T) {
	for _, text := range []string{
		"Server started, listening\nUser logged in, from home\nUser left, for good\n",
		"alice,login,ok\nbob,logout,ok\n",
		"<Mar 1, 2026 10:00:00 AM UTC> <Notice> <started>\n<Mar 1, 2026 10:00:01 AM UTC> <Info> <ready>\n",
		"<info> started\n<warn> slow\n",
		"{main} started\n{main} ready\n",
		"{\n  port: 80\n}\nready\n",
	} {
		inDir(t, everything, func(d *dir) {
			d.write("app.txt", text)
			d.start()
			d.poll()
			d.wantText(text)
		})
	}
}

func TestALogThatStartsWithJSONOfSeveralLines(t *testing.T) {
	const settings, record = "{\n  \"port\": 80,\n  \"hosts\": [\n    \"a\"\n  ]\n}\n", `{"port":80,"hosts":["a"]}`
	for _, name := range []string{"app.log", "app.txt", "stdout"} {
		inDir(t, everything, func(d *dir) {
			d.write(name, settings)
			d.start()
			d.poll()
			d.want(record)
			d.add(name, "ready\n"+settings[:9])
			d.poll()
			d.want(`{"log":"ready"}`)
			d.add(name, settings[9:]+"{\"n\":1}\nbye\n")
			d.poll()
			d.want(record, `{"n":1}`, `{"log":"bye"}`)
		})
	}
}

func TestATableWithoutAHeader(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("a.csv", "1,alice,login\n2,bob,logout\n")
		d.start()
		d.Sleep(2 * time.Minute)
		d.want()
		d.WantLog("a.csv", "name the columns with csv_columns")
	})
	inDir(t, everything.With(rig.Keys{"csv_columns": "id,who"}), func(d *dir) {
		d.write("a.log", "1,alice\n")
		d.start()
		d.add("a.log", "2,bob\n")
		d.poll()
		d.want(`{"id":"1","who":"alice"}`, `{"id":"2","who":"bob"}`)
	})
}

func TestStrayQuotesInAFile(t *testing.T) {
	for _, last := range []string{"fine", `5"`} {
		inDir(t, everything, func(d *dir) {
			text, want := "id\tnote\n", []string{}
			for i, note := range strings.Fields(`"open` + strings.Repeat(" fine", 398) + " " + last) {
				text += fmt.Sprintf("%d\t%s\n", i, note)
				want = append(want, fmt.Sprintf(`{"id":"%d","note":%q}`, i, note))
			}
			d.write("a.tsv", text)
			d.start()
			d.poll()
			d.want(want...)
		})
	}
}

func TestAnExtendedLog(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("u_ex.log", "#Software: IIS\r\n#Fields: date c-ip\r\n2026-01-31 ::1\r\n#Software: IIS\r\n#Fields: s-port date\r\n80 2026-02-01\r\n")
		d.start()
		d.want(`{"date":"2026-01-31","c-ip":"::1"}`, `{"s-port":"80","date":"2026-02-01"}`)
		d.add("u_ex.log", "81 2026-02-02\r\n")
		d.poll()
		d.Restart()
		d.add("u_ex.log", "82 2026-02-03\r\n")
		d.poll()
		d.want(`{"s-port":"81","date":"2026-02-02"}`, `{"s-port":"82","date":"2026-02-03"}`)
	})
}

func TestAMalformedLineKeepsItsTime(t *testing.T) {
	inDir(t, everything.With(rig.Keys{"time_path": ".t", "envelope": "on"}), func(d *dir) {
		d.write("a.log", "{\"t\":1769860800}\n{\"v\":NaN,\"t\":1769860801}\n")
		d.start()
		d.Equal(d.Sink.Field("ts"), []string{"2026-01-31T12:00:00Z", "2026-01-31T12:00:01Z"})
	})
}

func TestADocumentWithAMalformedEvent(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("a.json", "[\n{\"n\":1},\n{\"n\":NaN},\n{\"n\":3}\n]\n")
		d.write("b.xml", "<e>&#x1B;</e>")
		d.start()
		d.poll()
		d.want(`{"n":1}`, `{"log":"{\"n\":NaN}"}`, `{"n":3}`, `{"e":"\u001b"}`)
	})
}
