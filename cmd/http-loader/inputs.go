package main

import (
	"slices"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/inputs"
)

// A configFlag is the path of a Fluent Bit config.
type configFlag string

// define adds the flag to a command and those under it.
func (c *configFlag) define(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVarP((*string)(c), "config", "c", "", "the Fluent Bit config `file`, YAML or classic")
	must(cmd.MarkPersistentFlagFilename("config", "yaml", "yml", "conf"))
}

// require is define for a command that cannot do without a config.
func (c *configFlag) require(cmd *cobra.Command) {
	c.define(cmd)
	must(cmd.MarkPersistentFlagRequired("config"))
}

// completeName offers the names of the config's inputs.
func (c *configFlag) completeName(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	all, _ := inputs.ReadWhole(cmd.Context(), string(*c)) // a config that cannot be read has nothing to offer
	names := inputs.Names(all)
	for _, in := range all {
		sources, _ := in.WrittenSources() // nor has such a list
		names = append(names, inputs.Names(slices.DeleteFunc(sources, func(s inputs.Input) bool { return s.Element == nil || s.IsUnlisted() }))...)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeArgument is completeName for a command whose one argument is an input.
func (c *configFlag) completeArgument(cmd *cobra.Command, args []string, start string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.completeName(cmd, args, start)
}

// must takes the error of a cobra call that fails only for a flag that does not exist.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
