package remote

import (
	"errors"
	"net/url"
	"strings"

	"http_loader/storage/postgres"
	"http_loader/storage/redis"
	"http_loader/storage/server"
)

// schemes lists the kinds of server.
var schemes = map[string]func(*url.URL) (server.Server, error){
	"redis":      redis.Open,
	"rediss":     redis.Open,
	"postgres":   postgres.Open,
	"postgresql": postgres.Open,
}

// An address is a state_url that has been checked.
type address struct {
	text      string
	url       *url.URL
	passwords []string // in each spelling that a library may print
}

// parseAddress quotes nothing of a URL that it refuses, as there is no telling which part is the password.
func parseAddress(text string) (address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if schemes[scheme] == nil {
		return address{}, errors.New("the URL must start with redis://, rediss://, postgres:// or postgresql://")
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return address{}, errors.New("the URL is malformed; in a password, write / ? # % and spaces as %2F %3F %23 %25 %20")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return address{}, errors.New("the URL's parameters are malformed")
	}
	if u.Hostname() == "" && !query.Has("host") {
		return address{}, errors.New("the URL names no host")
	}
	a := address{text: text, url: u}
	password, _ := u.User.Password()
	for _, secret := range []string{password, query.Get("password"), query.Get("sslpassword")} {
		if secret != "" {
			a.passwords = append(a.passwords, url.QueryEscape(secret), url.UserPassword("", secret).String()[1:], secret)
		}
	}
	return a, nil
}

// name is the URL without its user and parameters.
func (a address) name() string {
	return a.url.Scheme + "://" + a.url.Host + a.url.Path
}

// explain names the server in an error, on one line, and hides the password.
func (a address) explain(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	for _, password := range a.passwords {
		message = strings.ReplaceAll(message, password, "***")
	}
	return &maskedError{message: a.name() + ": " + strings.Join(strings.Fields(message), " "), cause: err}
}

// A maskedError can be matched against its cause, but does not hand it out.
type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string        { return e.message }
func (e *maskedError) Is(target error) bool { return errors.Is(e.cause, target) }
