package httpclient

import (
	"log/slog"
	"strings"
	"testing"

	"http_loader/internal/config"
)

func TestKeysThatDependOnEachOther(t *testing.T) {
	const oauth2 = "oauth2_token_url oauth2_client_id oauth2_client_secret"
	for keys, want := range map[string]string{
		"tls_cert":                          "key tls_key: must be given with tls_cert",
		"tls_key_file":                      "key tls_cert: must be given with tls_key_file",
		"tls_cert tls_key_file":             "",
		"ca_cert ca_cert_file":              "key ca_cert_file: cannot be given with ca_cert",
		"oauth2_scopes":                     "key oauth2_token_url: must be given with oauth2_scopes",
		"oauth2_token_url":                  "key oauth2_client_id: must be given with oauth2_token_url",
		"oauth2_token_url oauth2_client_id": "key oauth2_client_secret: must be given with oauth2_client_id",
		"auth_cookie_body":                  "key auth_cookie_url: must be given with auth_cookie_body",
		"auth_digest_username":              "key auth_digest_password: must be given with auth_digest_username",

		"oauth2_token_url oauth2_client_id tls_cert tls_key":     "",
		"oauth2_token_url oauth2_endpoint_params":                "",
		"oauth2_token_url oauth2_refresh_token":                  "",
		"oauth2_token_url oauth2_private_key":                    "key oauth2_client_id: must be given with oauth2_private_key",
		oauth2 + " oauth2_private_key":                           "key oauth2_client_secret: cannot be given with oauth2_private_key",
		oauth2 + " oauth2_jwt_subject":                           "key oauth2_private_key: must be given with oauth2_jwt_subject",
		oauth2 + " auth_bearer_prefix google_scopes auth_header": "",
		oauth2 + " auth_bearer_token":                            "key auth_bearer_token: cannot be given with oauth2_token_url",
		"auth_bearer_prefix":                                     "key auth_bearer_token: must be given with auth_bearer_prefix",
		"auth_basic_username":                                    "",
		"auth_basic_password":                                    "key auth_basic_username: must be given with auth_basic_password",
		"google_credentials_file":                                "key google_scopes: must be given with google_credentials_file",
		"aws_service":                                            "key aws_region: must be given with aws_service",
		"aws_service aws_region aws_access_key_id":               "key aws_secret_access_key: must be given with aws_access_key_id",
		"hmac_secret hmac_header":                                "key hmac_message: must be given with hmac_secret",
		oauth2 + " auth_cookie_url":                              "",
		oauth2 + " auth_digest_username auth_digest_password":    "key auth_digest_username: cannot be given with oauth2_token_url",
	} {
		var in config.Input
		for key := range strings.FieldsSeq(keys) {
			in.Properties = append(in.Properties, config.Property{Key: key, Value: "value"})
		}
		_, err := parse(in, slog.New(slog.DiscardHandler))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestFaultyKeysForTLSAndQuotas(t *testing.T) {
	for want, keys := range map[string][]string{
		"key ca_cert: must be given with ca_only":                      {"ca_only", "on"},
		`key tls_min_version: "1.1" is not one of 1.2, 1.3`:            {"tls_min_version", "1.1"},
		`key rate_limit_headers: "a, b, c, d" is not one to three`:     {"rate_limit_headers", "a, b, c, d"},
		`key rate_limit_headers: "reset: X-Reset" is not one to three`: {"rate_limit_headers", "reset: X-Reset"},
	} {
		if err := newFixture(t, "https://api.test").parse(keys...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", keys, err, want)
		}
	}
}
