package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/engine"
)

// A shownLetter is what is printed of a dead letter as JSON.
type shownLetter struct {
	Input string `json:"input"`
	engine.DeadLetter
}

func (f *stateFlags) listLettersCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [INPUT]",
		Short: "List the dead letters of an input, or of each, oldest first",
		Example: `  http-loader dead-letters list -c fluent-bit.yaml
  http-loader dead-letters list -c fluent-bit.yaml okta --json | jq -r .reason`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			all, err := f.targets(cmd, names)
			var letters []shownLetter
			for _, t := range all {
				err = errors.Join(err, t.with(func(k stateHolder) error {
					listed, err := k.DeadLetters(cmd.Context())
					if err != nil {
						return err
					}
					t.tell(countLetters(len(listed)))
					letters = append(letters, t.shown(listed)...)
					return nil
				}))
			}
			if asJSON {
				return errors.Join(err, failed(printLetters(cmd.OutOrStdout(), letters, "")))
			}
			return errors.Join(err, failed(printLetterTable(cmd.OutOrStdout(), letters)))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}

func (f *stateFlags) showLettersCommand() *cobra.Command {
	var oneALine bool
	cmd := &cobra.Command{
		Use:   "show [INPUT] [ID...]",
		Short: "Print dead letters as JSON with their events, or with no ids all",
		Example: `  http-loader dead-letters show -c fluent-bit.yaml okta 5f1c0e7a9b3d2c48
  http-loader dead-letters show -c fluent-bit.yaml okta --json | jq -c '.event // empty' > refused.ndjson`,
		RunE: func(cmd *cobra.Command, args []string) error {
			t, ids, err := f.targetAndIDs(cmd, args)
			if err != nil {
				return err
			}
			indent := "  "
			if oneALine {
				indent = ""
			}
			return t.with(func(k stateHolder) error {
				letters, err := k.ShowDeadLetters(cmd.Context(), ids)
				if err != nil {
					return err
				}
				t.tellOfGaps(letters)
				return printLetters(cmd.OutOrStdout(), t.shown(letters), indent)
			})
		},
	}
	cmd.Flags().BoolVar(&oneALine, "json", false, "print one JSON object a line")
	return cmd
}

// tellOfGaps warns where the output is not a full copy of the events.
func (t target) tellOfGaps(letters []engine.DeadLetter) {
	masked := 0
	for _, l := range letters {
		if l.Masked {
			masked++
		}
	}
	if len(letters) == 0 {
		t.tell(noLetters)
	} else if masked > 0 {
		t.tell("a secret is masked in " + terminal.Plural(masked, "event") + "; state export keeps events whole")
	}
}

func (t target) shown(letters []engine.DeadLetter) (all []shownLetter) {
	for _, l := range letters {
		all = append(all, shownLetter{t.name, l})
	}
	return all
}

func printLetters(to io.Writer, letters []shownLetter, indent string) error {
	for _, l := range letters {
		if err := printJSON(to, l, indent); err != nil {
			return err
		}
	}
	return nil
}

func printLetterTable(to io.Writer, letters []shownLetter) error {
	if len(letters) == 0 {
		return nil
	}
	cell := func(text string) string { return terminal.Safe(strings.Join(strings.Fields(text), " ")) }
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INPUT\tID\tKIND\tSINCE\tTRIES\tNEXT TRY\tREASON")
	for _, l := range letters {
		next, reason := "due", l.Reason
		if l.Due.After(time.Now()) {
			next = l.Due.UTC().Format(time.RFC3339)
		}
		if l.Name != "" {
			reason = l.Name + ": " + reason
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
			cell(l.Input), cell(l.ID), cell(string(l.Kind)), l.Since.UTC().Format(time.RFC3339), l.Tries, next, cell(reason))
	}
	return table.Flush()
}
