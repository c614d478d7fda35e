package paging

import (
	"encoding/json"
	"time"

	"http_loader/internal/config"
)

// PositionAt returns the position of a source with time windows that goes on from t, and reads nothing older.
func PositionAt(source *config.Source, t time.Time) ([]byte, error) {
	t = newCalendar(source.Windows).floor(t)
	return json.Marshal(progress{Timeline: timeline{Floor: t, Planned: t}})
}
