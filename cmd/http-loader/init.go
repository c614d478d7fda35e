package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"http_loader/internal/cli/initcmd"
)

// signInFlags are short names for the commonest keys that sign in.
var signInFlags = []struct{ flag, key, help string }{
	{"bearer", "auth_bearer_token", "sign in with this bearer `token`"},
	{"token-url", "oauth2_token_url", "sign in by OAuth2 client credentials at this `URL`"},
	{"client-id", "oauth2_client_id", "the OAuth2 client's `id`"},
	{"client-secret", "oauth2_client_secret", "the OAuth2 client's `secret`"},
	{"scopes", "oauth2_scopes", "OAuth2 `scopes`, separated by spaces"},
}

type initFlags struct {
	initcmd.Options
	user string
	set  []string
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init URL",
		Short: "Probe an API, and print a config for it",
		Long: `Probe an API with a few requests, and print a Fluent Bit config for it, with
comments on what was verified, what was guessed and what is left to decide.

Give a request that returns events, with real times in its time parameters.
It is sent several times with other paging and times, so it must only read.
Secrets are printed as {{secrets.NAME}}, and may be given that way too.`,
		Example: `  http-loader init https://api.example.com/events --bearer "$TOKEN" > source.yaml
  http-loader init https://api.example.com/search -d '{"from": "2026-01-01T00:00:00Z"}' -H 'X-Api-Key: {{secrets.KEY}}'`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.Method, "method", "X", "", "the request's `method` (default GET, or POST with a body)")
	flags.StringVarP(&f.Body, "body", "d", "", "the request's `body`")
	flags.StringArrayVarP(&f.Header, "header", "H", nil, "a `header`, as 'Name: value'")
	flags.StringVarP(&f.user, "user", "u", "", "sign in by basic auth, as `user:password`")
	for _, s := range signInFlags {
		flags.String(s.flag, "", s.help)
	}
	flags.StringArrayVar(&f.set, "set", nil, "any other `key=value` of the input, such as aws_service=cloudtrail")
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	f.URL, f.Keys = args[0], map[string]string{}
	if f.user != "" {
		f.Keys["auth_basic_username"], f.Keys["auth_basic_password"], _ = strings.Cut(f.user, ":")
	}
	for _, s := range signInFlags {
		if flag := cmd.Flags().Lookup(s.flag); flag.Changed {
			f.Keys[s.key] = flag.Value.String()
		}
	}
	for _, pair := range f.set {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("--set takes key=value")
		}
		f.Keys[strings.ToLower(key)] = value
	}
	result, err := initcmd.Run(cmd.Context(), f.Options)
	if errors.Is(err, initcmd.ErrUsage) {
		return err
	}
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), result.YAML())
	}
	if err != nil {
		return failure{err}
	}
	return nil
}
