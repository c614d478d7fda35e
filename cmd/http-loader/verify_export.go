package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/cli/verify"
	"http_loader/internal/engine"
	"http_loader/storage"
)

func (f *verifyFlags) verifyExport(t target, from, to time.Time) (err error) {
	file := os.Stdin
	if f.against != "-" {
		if file, err = os.Open(f.against); err != nil {
			return fmt.Errorf("--against: %w", err)
		}
		defer file.Close()
	}
	err = f.export.Open(file)
	if err == nil {
		err = t.with(func(k stateHolder) error { return f.compareExport(t, k, from, to) })
	}
	if wrong, is := errors.AsType[verify.WrongFileError](err); is {
		return fmt.Errorf("%s proves nothing: %w", file.Name(), wrong)
	}
	return err
}

func (f *verifyFlags) compareExport(t target, k stateHolder, from, to time.Time) error {
	events, err := verify.NewEvents()
	if err != nil {
		return err
	}
	defer events.Close()
	result, err := t.verify(k, engine.VerifyOptions{From: from, To: to, Events: events.Add})
	if err != nil {
		return err
	}
	var repairs []storage.ID
	out := bufio.NewWriter(t.cmd.OutOrStdout())
	found, err := events.Compare(t.cmd.Context(), &f.export, result.Naming, func(id string, event storage.ID) error {
		if f.repair && len(repairs) < engine.MaxRepairs {
			repairs = append(repairs, event)
		}
		_, err := fmt.Fprintln(out, strings.ReplaceAll(terminal.Safe(id), "\n", `\n`))
		return err
	})
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	t.tell(describeComparison(found))
	switch {
	case found.Missing == 0:
		return nil
	case !f.repair:
		return errIncomplete
	case found.Missing > len(repairs):
		return fmt.Errorf("nothing is repaired, as over %s are missing; take a shorter range", terminal.Plural(len(repairs), "event"))
	}
	added, err := k.AddBackfill(t.cmd.Context(), result.From, result.To, repairs)
	if err == nil {
		err = t.followBackfills(k, f.detach, added)
	}
	return cmp.Or[error](err, errIncomplete)
}

func describeComparison(c verify.Comparison) string {
	text := fmt.Sprintf("the API has %s, and the export lacks %d", terminal.Plural(c.Held+c.Missing+c.Pending, "event"), c.Missing)
	if c.Pending > 0 {
		text += fmt.Sprintf(", besides %d that the input has yet to read", c.Pending)
	}
	if c.Column != "" {
		text += fmt.Sprintf("; its ids are in %q", c.Column)
	}
	return text
}
