package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"http_loader/internal/preset"
)

func presetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "presets [NAME]",
		Short: "List the presets, or show one",
		Long: "List the presets. With a name or the path of a preset file, show what that one needs, " +
			"an input that uses it, and its text.",
		Example:   "  http-loader presets\n  http-loader presets okta",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: preset.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listPresets(cmd.OutOrStdout())
			}
			p, err := preset.Load(args[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), p.Describe())
			return err
		},
	}
}

func listPresets(out io.Writer) error {
	all, err := preset.All()
	if err != nil {
		return failure{err}
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, p := range all {
		fmt.Fprintf(w, "%s\t%s\n", p.Name, p.Product)
	}
	return w.Flush()
}
