package bodies_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

const flawed, flawedAsText = `{"id":2,"v":NaN}`, `{"log":"{\"id\":2,\"v\":NaN}"}`

func TestAMalformedEventCountsInThePagingAndComesOnce(t *testing.T) {
	events := []string{`{"id":1}`, flawed, `{"id":3}`}
	for _, records := range []string{".items", ".items | sort_by(.id)"} {
		rig.Run(t, func(r *rig.Rig) {
			r.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				offset, _ := strconv.Atoi(req.FormValue("offset"))
				rig.JSON(`{"items":[`+strings.Join(events[min(offset, 3):min(offset+2, 3)], ",")+"]}")(w, req)
			}))
			s := r.Start(rig.Keys{
				"url": "http://api.test/", "records": records, "id_path": ".id",
				"pagination": "offset", "offset_param": "offset", "limit_param": "limit", "limit": "2",
			})
			r.Sleep(5 * time.Minute)
			r.Equal(s.Sink.Lines(), []string{events[0], flawedAsText, events[2]})
			r.Equal(r.Logs("ERROR"), []string{})
			r.WantLog("WARN", "1 events are malformed")
		})
	}
}

func TestAMalformedEventInATemplateSource(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.JSON(`{"items":[{"id":1},`+flawed+`]}`))
		s := r.Source(rig.Keys{"url": "http://api.test/", "out": "{{toJson .Response.Body.items}}"})
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Lines(), []string{`{"index":0,"value":{"id":1}}`, `{"index":1,"value":` + flawedAsText + "}"})
	})
}

func TestChildrenWithALineThatIsNotJSONOrWithoutAHeader(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			ok(map[string]string{
				"/":  `[{"name":"a"},{"name":"b"}]`,
				"/a": "{\"id\":1}\npanic: oh\n{\"id\":2}\nbye\n",
				"/b": "3,al\n4,bo\n",
			}[req.URL.Path]).ServeHTTP(w, req)
		}))
		s := r.Source(rig.Keys{"url": "http://api.test/", "each_url": "http://api.test/{{.Item.name}}", "csv_columns": "id, user name"})
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Lines(), []string{
			`{"id":1}`, `{"log":"panic: oh"}`, `{"id":2}`, `{"log":"bye"}`, `{"id":"3","user name":"al"}`, `{"id":"4","user name":"bo"}`,
		})
	})
}

func TestAnIdlePageOfNDJSONIsItsCursor(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			body := `{"offset":"c1"}` + "\n"
			if req.FormValue("from") == "" {
				body = lines + body
			}
			rig.JSON(body)(w, req)
		}))
		s := r.Start(rig.Keys{
			"url": "http://api.test/", "records": ".[] | select(.id)", "pagination": "cursor", "cursor_path": ".offset", "cursor_param": "from",
		})
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Lines(), []string{first, second})
		r.Equal(append(r.Logs("WARN"), r.Logs("ERROR")...), []string{})
	})
}

func TestTextFromAnAPIOfJSONIsAFailure(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", rig.Script(rig.JSON(first), ok("upstream failed\ntry later\n"), rig.JSON(second), noContent))
		s := r.Start(paged)
		r.Sleep(10 * time.Minute)
		r.Equal(s.Sink.Lines(), []string{first, second})
		r.WantLog("lines of text, where it was JSON before")
	})
}

func TestBadColumns(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.WantError(r.Source(paged.With(rig.Keys{"csv_columns": "a,,b"})).TryStart(), "column 2 needs a name of its own")
		r.WantError(r.Source(paged.With(rig.Keys{"csv_columns": "a,b", "format": "xml"})).TryStart(), "key csv_columns: it needs format: csv")
	})
}
