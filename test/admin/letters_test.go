package admin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"http_loader/internal/admin"
	"http_loader/internal/deadletter"
	"http_loader/storage/bolt"
	"http_loader/test/rig"
)

const letters = a + "/dead-letters"

// eventLetter returns a letter that is not due for a year.
func eventLetter(id, text string) deadletter.Letter {
	data := append([]byte{0x92, 0x92, 0xd7, 0, 0, 0, 0, 60, 0, 0, 0, 0, 0x80, 0x81}, msgp.AppendString(msgp.AppendString(nil, "text"), text)...)
	return deadletter.Letter{ID: id, Kind: deadletter.Event, Reason: "refused", Tries: 1, Due: time.Now().AddDate(1, 0, 0), Data: data}
}

// fileLetter returns one that a source which polls an API never tries.
func fileLetter(id string) deadletter.Letter {
	return deadletter.Letter{ID: id, Kind: deadletter.File, Name: "/logs/" + id, Reason: "damaged", Tries: 1, Due: time.Now().AddDate(1, 0, 0)}
}

func exportOf(all ...deadletter.Letter) string {
	var export strings.Builder
	export.WriteString(`{"http_loader_export":2}`)
	for _, l := range all {
		line, _ := json.Marshal(l)
		fmt.Fprintf(&export, `{"dead_letter":%s}`, line)
	}
	return export.String() + fmt.Sprintf(`{"total_seen":0,"total_dead_letters":%d}`, len(all))
}

// withLetters starts the source a, and gives it letters.
func (d *desk) withLetters(more rig.Keys, all ...deadletter.Letter) *rig.Source {
	_, keys := d.feed("api.test", 3)
	s := d.start("a", keys.With(more))
	d.Sleep(time.Second)
	d.want(http.StatusOK, "POST "+a+"/import", exportOf(all...))
	d.Sleep(time.Second)
	return s
}

// due returns the ids of the letters, with a ! after those that are due.
func (d *desk) due() string {
	d.Helper()
	var answer admin.Letters
	d.Must(json.Unmarshal([]byte(d.get(letters)), &answer))
	var all []string
	for _, l := range answer.DeadLetters {
		if l.Due.IsZero() {
			l.ID += "!"
		}
		all = append(all, l.ID)
	}
	return strings.Join(all, " ")
}

func TestDeadLettersAreCountedAndShownWithoutAnInterruption(t *testing.T) {
	run(t, func(d *desk) {
		d.withLetters(nil, eventLetter("e", "hello"), fileLetter("f"))
		polls := d.metric(`polls_total{source="a"}`)
		summary := d.summary("a")
		d.Equal([]any{summary.DeadLetters, summary.Health, summary.Failing}, []any{2, "healthy", false})
		d.Equal(d.metric(`dead_letters{source="a"}`), 2.0)
		d.Equal(strings.Contains(d.get(letters), "hello"), false)
		d.contains(d.get(letters+"/e"), `"time":"1970-01-01T00:01:00Z","event":{"text":"hello"}}]`)
		d.contains(d.get(letters+"?events=true"), "hello", "/logs/f")
		d.want(http.StatusNotFound, "GET "+letters+"/g", "")
		d.Sleep(time.Second)
		d.Equal(d.metric(`polls_total{source="a"}`), polls) // an edit would have made it poll
	})
}

func TestDeadLettersAreRetriedAndDropped(t *testing.T) {
	run(t, func(d *desk) {
		d.withLetters(nil, fileLetter("x"), fileLetter("y"), fileLetter("z"))
		for _, body := range []string{`{}`, `{"ids":[]}`, `{"id":["x"]}`, `{"ids":["x"],"all":true}`, `x`} {
			d.want(http.StatusBadRequest, "POST "+letters+"/retry", body)
			d.want(http.StatusBadRequest, "POST "+letters+"/drop", body)
		}
		d.want(http.StatusBadRequest, "POST "+letters+"/drop", "")
		d.want(http.StatusNotFound, "POST "+letters+"/retry", `{"ids":["x","w"]}`)
		d.want(http.StatusNotFound, "POST "+letters+"/drop", `{"ids":["x","w"]}`)
		d.Equal(d.due(), "x y z")

		d.contains(d.want(http.StatusOK, "POST "+letters+"/retry", `{"ids":["y"]}`), `{"count":1}`)
		d.Equal(d.due(), "x y! z")
		d.contains(d.want(http.StatusOK, "POST "+letters+"/drop", `{"ids":["x","x"]}`), `{"count":1}`)
		d.WantLog("ERROR", "dropped by hand", ": x")
		d.want(http.StatusOK, "POST "+letters+"/retry", "")
		d.Equal(d.due(), "y! z!")
		d.contains(d.want(http.StatusOK, "POST "+letters+"/drop", `{"all":true}`), `{"count":2}`)
		d.contains(d.want(http.StatusOK, "POST "+letters+"/drop", `{"all":true}`), `{"count":0}`)
		d.contains(d.get(letters), `{"dead_letters":[]}`)
		d.Equal(d.metric(`lost_ranges_total{source="a"}`), 2.0)
	})
}

func TestDeadLettersShowNoSecret(t *testing.T) {
	run(t, func(d *desk) {
		file := fileLetter("f")
		file.Name, file.Reason = "http://files.test/canary-token?sig=canary-signature", "canary-token is refused"
		d.withLetters(rig.Keys{"auth_bearer_token": "canary-token"}, eventLetter("e", "it was canary-token"), file)
		shown := d.get(letters + "?events=true")
		d.contains(shown, `"event":{"text":"it was ***"},"masked":true`, "files.test")
		d.Equal(strings.Contains(shown, "canary"), false)
		d.want(http.StatusConflict, "GET "+a+"/export", "")
	})
}

func TestAnImportThatCannotKeepEveryLetterChangesNothing(t *testing.T) {
	run(t, func(d *desk) {
		d.withLetters(nil, fileLetter("there"))
		_, position, _ := strings.Cut(d.get(a+"/state"), `"position"`)
		var many []deadletter.Letter
		for n := range deadletter.MaxLetters {
			many = append(many, fileLetter(fmt.Sprint(n)))
		}
		d.want(http.StatusConflict, "POST "+a+"/import", exportOf(many...))
		cut := eventLetter("cut", "hello")
		cut.Data = cut.Data[:len(cut.Data)-1]
		d.want(http.StatusBadRequest, "POST "+a+"/import", exportOf(cut))
		d.Equal(d.due(), "there")
		d.contains(d.get(a+"/state"), `"position"`+position)
	})
}

func TestADamagedLetterCanBeDropped(t *testing.T) {
	run(t, func(d *desk) {
		s := d.withLetters(nil, fileLetter("good"))
		s.Stop()
		file, err := bolt.OpenFile(s.StateFile())
		d.Must(err)
		d.Must(file.ChangeDeadLetters(d.Context(), map[string][]byte{"bad": []byte("{")}))
		d.Must(file.Close())

		d.hub = admin.Hub{}
		d.start("a", cursorKeys("api.test"))
		d.contains(d.want(http.StatusInternalServerError, "GET "+letters, ""), `the dead letter \"bad\" cannot be read`)
		d.want(http.StatusOK, "POST "+letters+"/drop", `{"ids":["bad"]}`)
		d.Sleep(time.Minute)
		d.Equal(strings.TrimSuffix(d.due(), "!"), "good")
		d.Equal(d.summary("a").Failing, false)
	})
}
