package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"http_loader/test/harness"
)

func TestAFailingChildHoldsUpNoOtherAndOutlivesAKill(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		var mended atomic.Bool
		api := harness.Serve(t, func(w http.ResponseWriter, request *http.Request) {
			switch id, isChild := strings.CutPrefix(request.URL.Path, "/items/"); {
			case !isChild && mended.Load():
				fmt.Fprint(w, `[]`) // only the letter still knows of b
			case !isChild:
				fmt.Fprint(w, `["a", "b", "c"]`)
			case id == "b" && !mended.Load():
				http.Error(w, "this one is broken", http.StatusInternalServerError)
			default:
				fmt.Fprintf(w, `[{"id": %q}]`, id)
			}
		})
		r := newRig(t, h, nil)
		r.Inputs = []keys{{
			"name": "http_loader", "url": api + "/list", "records": ".", "each_url": "/items/{{.Item}}", "data_dir": t.TempDir(),
		}}
		arrived := func(id string) bool {
			return slices.ContainsFunc(r.receiver.Records(), func(record harness.Record) bool { return record["id"] == id })
		}

		p := r.start()
		p.AwaitLog("item b", "dead-letter queue", "this one is broken")
		p.Await("the other children", func() bool { return arrived("a") && arrived("c") })
		p.Kill()

		mended.Store(true)
		p = r.start()
		p.Await("the child that had failed", func() bool { return arrived("b") })
		p.AwaitLog("item b", "after all")
		p.Stop()
	})
}
