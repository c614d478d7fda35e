package declared_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"http_loader/internal/source/kinds"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/storage/bolt"
	"http_loader/test/rig"
)

func TestEvictingANeededIDIsReported(t *testing.T) {
	for limit, want := range map[int]bool{2: true, 100: false} {
		rig.Run(t, func(r *rig.Rig) {
			r.Serve("api.test", rig.JSON(`[{"id":1},{"id":2},{"id":3},{"id":4},{"id":5}]`))
			var lines strings.Builder
			log := slog.New(slog.NewTextHandler(&lines, nil))
			in := config.Input{Name: "small"}
			for key, value := range (rig.Keys{"url": "http://api.test/", "records": ".", "id_path": ".id", "no_proxy": "*", "data_dir": r.DataDir}) {
				in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
			}
			parsed, err := kinds.Parse(in, log)
			r.Must(err)
			store, err := bolt.OpenFile(filepath.Join(r.DataDir, "state"))
			r.Must(err)
			store.SeenLimit = limit
			source, err := engine.Open(r.Context(), engine.Options{Config: parsed, Log: log, Encoding: decode.JSONLines, Once: true, Store: store, Dial: r.Dial})
			r.Must(err)
			var sink rig.Sink
			r.Must(source.Run(r.Context(), &sink))
			r.Must(source.Close())
			r.Equal(len(sink.Lines()), 5)
			r.Equal(strings.Contains(lines.String(), `level=WARN msg="the store of seen ids is full`), want)
		})
	}
}
