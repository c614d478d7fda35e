package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/coverage"
)

func coverageCommand() *cobra.Command {
	f := &stateFlags{}
	var fromText, toText string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "coverage [INPUT]",
		Short: "Show how many events an input has delivered for each hour, and the gaps",
		Long: `Show each hour of event time, in UTC: the events that were delivered, how many of
them came late, and the hour's state. It is unread, open (it will be read again for
late events), closed, or lost, with the reason. Hours are kept for 400 days.

` + reachingHelp,
		Example: `  http-loader coverage -c fluent-bit.yaml okta --from 2d --to 1d
  http-loader coverage --admin 127.0.0.1:2021 okta --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: f.config.completeArgument,
		RunE: func(cmd *cobra.Command, names []string) error {
			from, to, err := coverage.ParseRange(fromText, toText)
			if err != nil {
				return err
			}
			t, err := f.target(cmd, names)
			if err != nil {
				return err
			}
			return t.with(func(k stateHolder) error {
				rows, err := k.Coverage(cmd.Context(), from, to)
				switch {
				case err != nil:
					return err
				case len(rows) == 0:
					t.tell("no hour is on record in that range")
					return nil
				case asJSON:
					return printRowsAsJSON(cmd.OutOrStdout(), rows)
				}
				return printRows(cmd.OutOrStdout(), rows)
			})
		},
	}
	f.define(cmd)
	cmd.Flags().StringVar(&fromText, "from", "", "start at this `time` or duration back (default: the first hour on record)")
	cmd.Flags().StringVar(&toText, "to", "", "end before this `time` or duration back (default: now)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each hour")
	return cmd
}

func printRowsAsJSON(to io.Writer, rows []coverage.Row) error {
	out := bufio.NewWriter(to)
	lines := json.NewEncoder(out)
	for _, row := range rows {
		if err := lines.Encode(row); err != nil {
			return err
		}
	}
	return out.Flush()
}

func printRows(to io.Writer, rows []coverage.Row) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOUR\tEVENTS\tLATE\tSTATE")
	var total coverage.Count
	hours := map[coverage.State]int{}
	for _, row := range rows {
		state := string(row.State)
		switch {
		case row.Reason == "":
		case row.State == coverage.Lost:
			state += ": " + row.Reason
		default:
			state += ", recovered from: " + row.Reason
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", row.Start.Format(time.RFC3339), row.Events, row.Late,
			terminal.Safe(strings.Join(strings.Fields(state), " ")))
		total.Add(coverage.Count{Events: row.Events, Late: row.Late})
		hours[row.State]++
	}
	var states []string
	for _, state := range []coverage.State{coverage.Closed, coverage.Open, coverage.Unread, coverage.Lost} {
		states = append(states, fmt.Sprintf("%d %s", hours[state], state))
	}
	fmt.Fprintf(table, "total of %s\t%d\t%d\t%s\n", terminal.Plural(len(rows), "hour"), total.Events, total.Late, strings.Join(states, ", "))
	return table.Flush()
}
