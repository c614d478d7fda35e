package streams

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"http_loader/test/rig"
)

var changes = rig.Keys{"url": "http://api.test/", "id_path": ".id", "on_change": "deliver", "id_field": "key", "pull_interval": "1m"}

// A register has the versions that one right has had.
type register struct {
	mu       sync.Mutex
	versions []string
}

func (g *register) set(state string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.versions = append(g.versions, fmt.Sprintf(`{"id":"right","state":%q}`, state))
}

func (g *register) from(n int) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.versions[min(n, len(g.versions)):]
}

func (g *register) present(w http.ResponseWriter, _ *http.Request) {
	all := g.from(0)
	send(w, "["+strings.Join(all[max(0, len(all)-1):], "")+"]")
}

func (g *register) history(w http.ResponseWriter, _ *http.Request) {
	send(w, "["+strings.Join(g.from(0), ",")+"]")
}

func (g *register) pages(w http.ResponseWriter, req *http.Request) {
	rest := g.from(after(req))
	send(w, fmt.Sprintf(`{"items":[%s],"next":"%d"}`, strings.Join(rest, ","), after(req)+len(rest)))
}

func (g *register) stream(w http.ResponseWriter, req *http.Request) {
	for n := after(req); pause(req, 20*time.Second); {
		text := ":\n"
		for _, version := range g.from(n) {
			n++
			text += fmt.Sprintf("id: %d\ndata: %s\n\n", n, version)
		}
		send(w, text)
	}
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

func TestEachChangeIsDeliveredOnce(t *testing.T) {
	for name, c := range map[string]struct {
		keys   rig.Keys
		serve  func(*register, http.ResponseWriter, *http.Request)
		isFeed bool
	}{
		"an inventory": {nil, (*register).present, false},
		"a window":     {rig.Keys{"since_param": "from"}, (*register).present, false},
		"a history":    {nil, (*register).history, true},
		"a cursor":     {rig.Keys{"pagination": "cursor", "cursor_path": ".next", "cursor_param": "after", "records": ".items"}, (*register).pages, true},
		"a stream":     {sse.With(rig.Keys{"pull_interval": "1s"}), (*register).stream, true},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				var g register
				r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) { c.serve(&g, w, req) })
				s, random := r.Start(changes.With(c.keys)), rand.New(rand.NewPCG(1, 2))
				var want []string
				for round := range 12 {
					mishap := round % 4
					switch mishap {
					case 1:
						s.Sink.Lose()
					case 2:
						s.Sink.Delay(time.Hour)
					}
					for n := 0; n == 0 || c.isFeed && n < 2 && round > 2 || c.isFeed && random.IntN(4) == 0; n++ {
						want = append(want, []string{"granted", "revoked"}[len(want)%2])
						g.set(want[len(want)-1])
					}
					r.Sleep(90 * time.Second)
					switch mishap {
					case 2:
						s.Crash()
					case 3:
						s.Stop()
					}
					s.Sink.Heal()
					if s.Ended() {
						s.Start()
					}
					r.Sleep(6 * time.Minute)
				}
				r.Equal(s.Sink.Field("state"), want)
				r.Equal(distinct(s.Sink.Field("key")), len(want))
			})
		})
	}
}

func TestNoChangeEscapes(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		const ids = 3000
		round := func(state string) http.HandlerFunc {
			var text strings.Builder
			for id := range ids {
				fmt.Fprintf(&text, "{\"id\":%d,\"state\":\"%s%d\"}\n", id, state, id*id*len(state))
			}
			return closing(text.String())
		}
		r.Serve(host, inTurn(round("open"), round("closed"), round("open")))
		s := r.Start(changes)
		r.Sleep(5 * time.Minute)
		r.Equal(distinct(s.Sink.Field("key")), 3*ids)
		r.Equal([]any{s.Sink.Offered(), r.Logs("WARN")}, []any{3 * ids, []string{}})
	})
}

func TestAnUnchangedEventIsRememberedWhileItIsShown(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		var g register
		r.ServeFunc(host, g.present)
		s := r.Start(changes.With(rig.Keys{"pull_interval": "1h"}))
		for _, state := range []string{"granted", "revoked", "granted"} {
			g.set(state)
			r.Sleep(72 * time.Hour)
		}
		r.Equal(s.Sink.Field("state"), []string{"granted", "revoked", "granted"})
		r.Equal(distinct(s.Sink.Field("key")), 3)
	})
}

var windowed = changes.With(rig.Keys{
	"since_param": "from", "until_param": "to", "param_time_format": "unix", "time_path": ".at", "pull_interval": "5m", "sweep": "2h", "overlap": "10m",
})

// versionsAt serves windows of the history of a right that is granted and revoked in turn.
func versionsAt(times ...time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		from, _ := strconv.ParseInt(req.URL.Query().Get("from"), 10, 64)
		to, _ := strconv.ParseInt(req.URL.Query().Get("to"), 10, 64)
		var events []string
		for n, since := range times {
			if at := rig.Epoch.Add(since).Unix(); from <= at && at <= to {
				events = append(events, fmt.Sprintf(`{"id":1,"at":%d,"state":%q}`, at, []string{"granted", "revoked"}[n%2]))
			}
		}
		send(w, "["+strings.Join(events, ",")+"]")
	}
}

func TestVersionsOfEarlierTimesAreNoChangeBack(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, versionsAt(400*time.Second, 800*time.Second, 1200*time.Second))
		s := r.Start(windowed)
		r.Sleep(4 * time.Hour)
		r.Equal(s.Sink.Field("state"), []string{"granted", "revoked", "granted"})
		r.Equal(distinct(s.Sink.Field("key")), 3)
	})
}

func TestChangesOfChildrenAreDelivered(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			send(w, map[string]string{"/": `["a","b","c","d"]`, "/a": `[{"id":1,"on":1}]`, "/b": `[{"id":1,"on":0}]`,
				"/c": `[{"id":1,"on":1}]`, "/d": `[{"id":1,"on":1}]`}[req.URL.Path])
		})
		s := r.Start(changes.With(rig.Keys{"id_path": "", "each_url": "/{{.Item}}", "each_id_path": ".id"}))
		r.Sleep(5 * time.Minute)
		r.Equal(s.Sink.Field("on"), []string{"1", "0", "1"})
	})
}

func TestChangesNeedIDs(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.WantError(r.Source(changes.With(rig.Keys{"id_path": ""})).TryStart(), "on_change", "needs id_path")
	})
}

func TestChangesInAFileAreDelivered(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		path, text := filepath.Join(r.TempDir(), "rights.ndjson"), ""
		s := r.Start(changes.With(rig.Keys{"url": "", "path": path}))
		for _, on := range []string{"1", "0", "0", "1"} {
			text += `{"id":1,"on":` + on + "}\n"
			r.Must(os.WriteFile(path, []byte(text), 0o600))
			r.Sleep(2 * time.Minute)
			s.Restart()
		}
		r.Equal(s.Sink.Field("on"), []string{"1", "0", "1"})
	})
}

func TestAChangeFarDownInAListIsSeenAtTheNextPoll(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, func(w http.ResponseWriter, req *http.Request) {
			page, _ := strconv.Atoi(req.URL.Query().Get("page"))
			var events []string
			for id := 2 * page; id < 2*page+2 && page <= 3; id++ {
				closed := id == 7 && time.Since(rig.Epoch) > 5*time.Minute
				events = append(events, fmt.Sprintf(`{"id":%d,"at":%d,"closed":%t}`, id, rig.Epoch.Unix()-int64(id), closed))
			}
			send(w, "["+strings.Join(events, ",")+"]")
		})
		s := r.Start(changes.With(rig.Keys{"pagination": "page", "time_path": ".at"}))
		r.Sleep(7 * time.Minute)
		r.Equal(s.Sink.Field("id"), []string{"2", "3", "4", "5", "6", "7", "7"})
	})
}

func TestABackfillBringsEarlierVersionsOfAKnownID(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.ServeFunc(host, versionsAt(-50*time.Hour, -40*time.Hour, -time.Minute))
		s := r.Start(windowed.With(rig.Keys{"window": "5h"}))
		r.Sleep(time.Minute)
		_, err := s.Poller.AddBackfill(r.Context(), rig.Epoch.Add(-60*time.Hour), rig.Epoch, nil)
		r.Must(err)
		r.Sleep(time.Hour)
		r.Equal(slices.Sorted(slices.Values(s.Sink.Field("state"))), []string{"granted", "granted", "revoked"})
	})
}
