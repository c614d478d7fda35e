package auth

import (
	"slices"
	"testing"

	"http_loader/internal/config"
)

func TestEachWayHasItsOwnNameAndIsTurnedOnByItsOwnKey(t *testing.T) {
	names := map[string]bool{}
	for _, w := range all() {
		traits := w.traits()
		if traits.name == "" || names[traits.name] {
			t.Errorf("%T needs a name of its own, not %q", w, traits.name)
		}
		names[traits.name] = true
		if !slices.Contains(config.Names(w.keys().Keys), traits.key) {
			t.Errorf("%T is turned on by %q, which is none of its keys", w, traits.key)
		}
	}
}
