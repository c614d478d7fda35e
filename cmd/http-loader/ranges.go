package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/coverage"
	"http_loader/internal/engine"
)

// rangeFlags are those of a command that has an input read a past range.
type rangeFlags struct {
	stateFlags
	from, to string
	detach   bool
}

func (f *rangeFlags) define(cmd *cobra.Command) {
	f.stateFlags.define(cmd)
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), f.config.completeArgument
	cmd.Flags().StringVar(&f.from, "from", "", "start at this `time` or duration back")
	cmd.Flags().StringVar(&f.to, "to", "now", "end before this `time` or duration back")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "do not wait for the backfill to end")
}

func (f *rangeFlags) parse() (from, to time.Time, err error) {
	if f.from == "" || f.to == "" {
		return from, to, errors.New("give the range with --from, and with --to unless it ends now")
	}
	return coverage.ParseRange(f.from, f.to)
}

func describeRange(from, to time.Time) string {
	return "from " + from.UTC().Format(time.RFC3339) + " to " + to.UTC().Format(time.RFC3339)
}

// lineEvery spaces the lines of progress where they cannot replace each other.
const lineEvery = 10 * time.Second

// A gauge shows the progress of long work on standard error.
type gauge struct {
	target
	screen *terminal.Screen // nil unless that is a terminal
	told   time.Time
}

func (t target) newGauge() *gauge {
	g := &gauge{target: t, told: time.Now()}
	if terminal.Is(os.Stderr) {
		g.screen = terminal.NewScreen(os.Stderr)
	}
	return g
}

func (g *gauge) show(e engine.Estimate, what string) {
	line := terminal.Bar(e.Share, time.Duration(e.SecondsLeft)*time.Second) + ", " + what
	switch {
	case g.screen != nil:
		g.screen.SetFooter([]string{fmt.Sprintf("%s: %s", g.name, line)})
	case time.Since(g.told) >= lineEvery:
		g.told = time.Now()
		g.tell(line)
	}
}

func (g *gauge) clear() {
	if g.screen != nil {
		g.screen.SetFooter(nil)
	}
}
