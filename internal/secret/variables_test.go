package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func withURL(url string) *Set {
	s := NewSet("")
	s.AddVariables(map[string]string{"url": url})
	return s
}

func TestWhatIsShownOfAVariable(t *testing.T) {
	for _, c := range []struct{ name, value, url, want string }{
		{"HOOK", "quiet-blue-heron", "https://h.test/hooks/$/events", "https://h.test/hooks/***/events"},
		{"HOOK", "quiet-blue-heron", "https://h.test/bot$?q=$", "https://h.test/bot***?q=***"},
		{"HOOK", "quiet-blue-heron", "https://$:pw@h.test/", "https://***:pw@h.test/"},
		{"HOOK", "T01/B02/quiet-heron", "https://h.test/$", "https://h.test/***"},
		{"FILE", "quiet-heron.csv.gz", "https://h.test/$", "https://h.test/***.csv.gz"},
		{"FEED_TOKEN", "heron", "https://h.test/$/herons", "https://h.test/***/herons"},
		{"FEED", "https://h.test/v1/quiet-heron/events?q=blue-heron", "$", "https://h.test/v1/***/events?q=***"},

		{"API", "https://audit-api.example.com:8443/api/v1", "$/events", ""},
		{"TENANT", "acme-corporation", "https://$.example.com/$", ""},
		{"PEER", "logs.example.com:8443", "https://h.test/?peer=$", ""},
		{"PORT", "8443", "https://h.test:$/", ""},
		{"VERSION", "v1", "https://h.test/$", ""},
		{"USE_TOKEN", "true", "https://h.test/?all=$", ""},
		{"STAGE", "production", "https://h.test/$", ""},
		{"SINCE", "2026-01-31T12:00:00Z", "https://h.test/?since=$", ""},
		{"SINCE", "1769860800000", "https://h.test/?since=$", ""},
		{"HOME", "/home/fluent-bit", "https://h.test$", ""},
		{"XDG_SESSION_CLASS", "user", "https://h.test/$", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(c.name, c.value)
			url := strings.ReplaceAll(c.url, "$", c.value)
			if c.want == "" {
				c.want = url
			}
			if got := withURL(url).Mask(url); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAVariableIsHiddenOnlyWhereTheConfigUsesIt(t *testing.T) {
	t.Setenv("READ", "quiet blue/heron")
	t.Setenv("ESCAPED", "grey%2Fheron")
	t.Setenv("UNUSED", "loud-red-finch")
	got := withURL(`https://h.test/{{env "READ"}}/grey%2Fheron`).Mask("/quiet%20blue/heron grey/heron loud-red-finch")
	if got != "/*** *** loud-red-finch" {
		t.Error(got)
	}
}

func TestNamesInURLsAndBodiesAreNoTokens(t *testing.T) {
	for _, text := range []string{
		"https://a1b2c3d4e5f6.execute-api.us-east-1.amazonaws.com/v1beta1/auditLogs/directoryAudits",
		"https://h.test/providers/Microsoft.Insights/eventtypes/management/values?api-version=2017-03-01-preview",
		"https://h.test/services/data/v60.0/query?q=SELECT+Id,LogDate+FROM+EventLogFile&from=2026-01-31T12%3A00%3A00.000Z",
		`{"since": "{{.Window.Start.Format "2006-01-02T15:04:05.000Z07:00"}}", "to": 1769860800000000000}`,
		"X-Amz-Target: com.amazonaws.cloudtrail.v20131101.CloudTrail_20131101.LookupEvents\nContent-Type: application/x-amz-json-1.1",
		"Accept: application/vnd.github.v3+json\nX-GitHub-Api-Version: 2022-11-28",
		`<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"><ip>192.168.100.200</ip>`,
		"https://h.test/reports/getOffice365ActiveUserDetail/getM365AppUserCounts/userRegistrationDetails/listAWSCloudTrailEvents",
		"https://h.test/v2/{{secrets.OKTA_API_TOKEN}}/entries:list?ids=10,20,30,40,50&sort=-created_at",
	} {
		for _, key := range []string{"url", "body"} {
			if tokens := tokensIn(key, text); tokens != nil {
				t.Errorf("%s %s has the tokens %q", key, text, tokens)
			}
		}
	}
}

func TestRandomTokensAreKnownByTheirLook(t *testing.T) {
	const digits, lower, upper, tries = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{digits, lower, digits + "abcdef", digits + lower, upper + "234567", lower + upper, digits + lower + upper + "-_"} {
		for length, mostMissed := range map[int]int{24: tries / 100, 32: tries / 500} {
			missed := 0
			for range tries {
				token := make([]byte, length)
				for i := range token {
					token[i] = alphabet[random.IntN(len(alphabet))]
				}
				if tokensIn("url", "https://h.test/"+string(token)) == nil {
					missed++
				}
			}
			if missed > mostMissed {
				t.Errorf("of %d tokens of %d from %s, %d are missed", tries, length, alphabet, missed)
			}
		}
	}
}

func TestASealedVariableOutlivesAnEditOfTheConfig(t *testing.T) {
	const old, link = "quiet-blue-heron", `"https://h.test/quiet-blue-heron?page=2"`
	t.Setenv("HOOK", old)
	sealed := withURL("https://h.test/" + old).Seal(link)
	if strings.Contains(sealed, "heron") {
		t.Fatal(sealed)
	}
	want := func(what string, s *Set, want string) {
		t.Helper()
		if got := s.Unseal(sealed); got != want {
			t.Errorf("%s: got %s, want %s", what, got, want)
		}
	}
	want("unchanged", withURL("https://h.test/"+old), link)
	t.Setenv("HOOK", "loud-red-finch")
	want("rotated", withURL("https://h.test/loud-red-finch"), `"https://h.test/loud-red-finch?page=2"`)
	want("written in place", withURL("https://h.test/"+old), link)
	asSecret := withURL("https://h.test/{{secrets.feed}}")
	asSecret.Add("secrets.feed", old)
	want("made a secret", asSecret, link)
}

func TestAVariableIsNoCredentialUnlessItIsOneToo(t *testing.T) {
	const id = "0b9e41c7-52aa-4f06-9d3e-7c18e6a2f450"
	s := withURL("https://h.test/" + id)
	if masked := s.MaskReversibly("/" + id); s.Contains(id) || s.MaskCredentials(id) != id || masked != "/***url.1:0***" || s.Restore(masked) != "/"+id {
		t.Errorf("it counts as a credential, or %s is not restored", masked)
	}
	s.Add("token", id)
	if !s.Contains(id) || s.MaskReversibly(id) != Hidden {
		t.Error("it does not count as a credential")
	}
}
