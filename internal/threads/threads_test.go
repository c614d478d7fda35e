package threads

import (
	"runtime"
	"testing"
)

func TestOneThreadOnlyForOneChainOfSmallPages(t *testing.T) {
	runtime.SetDefaultGOMAXPROCS()
	t.Cleanup(runtime.SetDefaultGOMAXPROCS)
	all, g := runtime.GOMAXPROCS(0), &Governor{}
	pages := func(n int, small bool) {
		for range n {
			g.Begin()
			g.End(small)
		}
	}
	want := func(threads int, when string) {
		t.Helper()
		if got := runtime.GOMAXPROCS(0); got != threads {
			t.Fatalf("%s: %d threads, want %d", when, got, threads)
		}
	}

	pages(streakNeeded-1, true)
	want(all, "after a few small pages")
	pages(1, true)
	want(1, "after many")
	pages(1, false)
	want(all, "after a large one")

	pages(streakNeeded, true)
	g.Begin()
	want(1, "with one attempt under way")
	pages(2*streakNeeded, true)
	want(all, "with others beside it")
}

func TestAChosenNumberOfThreadsStands(t *testing.T) {
	t.Setenv("GOMAXPROCS", "4")
	g, before := New(), runtime.GOMAXPROCS(0)
	for range streakNeeded {
		g.Begin()
		g.End(true)
	}
	if got := runtime.GOMAXPROCS(0); got != before {
		t.Fatalf("%d threads, want %d", got, before)
	}
}
