package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/engine"
	"http_loader/internal/engine/checkpoint"
)

// A shownState is what "state show" prints of an input, and one of the things that "state set" takes.
type shownState struct {
	Input string `json:"input"`
	checkpoint.Saved
}

func (f *stateFlags) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show [INPUT]",
		Short: "Print the saved position of an input, or of each, as JSON",
		Long:  "Print the saved position of an input, or of each, as JSON. Secrets are masked,\nand a position of null means that none is saved. Dead letters are counted.",
		Example: `  http-loader state show -c fluent-bit.yaml
  http-loader state show -c fluent-bit.yaml okta | jq .position`,
		RunE: func(cmd *cobra.Command, names []string) error {
			all, err := f.targets(cmd, names)
			for _, t := range all {
				err = errors.Join(err, t.with(t.show))
			}
			return err
		},
	}
}

func (t target) show(k stateHolder) error {
	if src, ours := k.(*engine.Source); ours && src.StateError() != nil {
		return src.StateError()
	}
	saved, err := k.Saved(t.cmd.Context())
	if err != nil {
		return err
	}
	return printJSON(t.cmd.OutOrStdout(), shownState{t.name, saved}, "  ")
}

func printJSON[T shownState | shownLetter](to io.Writer, value T, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Fprint(to, terminal.Safe(text.String()))
	return err
}
