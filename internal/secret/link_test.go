package secret

import (
	"net/url"
	"strings"
	"testing"
)

func TestAnAccessTokenInALinkGivesWayToTheNewest(t *testing.T) {
	s := NewSet("")
	s.Settle()
	s.AddAccessToken("old/t+ken=")
	for _, spelling := range []string{"old/t+ken=", "old%2Ft%2Bken%3D", `old\/t+ken=`} {
		const link = `"\u003c/?n=1\u0026t=TOKEN\u003e"`
		equal(t, spelling, s.Seal(strings.Replace(link, "TOKEN", spelling, 1)), strings.Replace(link, "TOKEN", tokenStandIn, 1))
	}
	s.AddAccessToken("new/token")
	for query, want := range map[string]string{
		"t=old%2Ft%2Bken%3D&a=%2c": "t=new%2Ftoken&a=%2c",
		"a=1&t=" + tokenStandIn:    "a=1&t=new%2Ftoken",
		"cursor=old/t+ken=.5":      "cursor=old/t+ken=.5",
	} {
		equal(t, query, s.RenewLink(&url.URL{RawQuery: query}).RawQuery, want)
	}
}

func TestASessionInALinkIsSavedAsAStandIn(t *testing.T) {
	for _, c := range []struct{ old, next, link, want string }{
		{"9f8e7d6c5b", "0a1b2c3d4e", "/s/9f8e7d6c5b/events", "/s/0a1b2c3d4e/events"},
		{"9f8e7d6c5b", "0a1b2c3d4e", "/events;jsessionid=9f8e7d6c5b?n=1", "/events;jsessionid=0a1b2c3d4e?n=1"},
		{"9f8e7d6c5b", "0a1b2c3d4e", "/(S(9f8e7d6c5b))/a%2Fb?s=9f8e7d6c5b", "/(S(0a1b2c3d4e))/a%2Fb?s=0a1b2c3d4e"},
		{"9f8e7d6c5b", "0a/b+c3d4=", "/9f8e7d6c5b?s=9f8e7d6c5b", "/0a%2Fb+c3d4=?s=0a%2Fb%2Bc3d4%3D"},
		{"s%3A9f8e7d", "s%3A0a1b2c", "/?a=s%3A9f8e7d&b=s%253A9f8e7d", "/?a=s%3A0a1b2c&b=s%253A0a1b2c"},
	} {
		before, after := NewSet(""), NewSet("")
		before.Settle()
		before.AddSession("cookie sid", c.old)
		saved := before.Seal(c.link)
		equal(t, "in clear in "+saved, before.Contains(saved), false)
		before.AddSession("cookie sid", c.next)
		after.AddSession("cookie sid", c.next)
		equal(t, "after a login", renewed(before, c.link), c.want)
		equal(t, "after a restart", renewed(after, saved), c.want)
	}
}

func TestALinkKeepsWhatIsNoSessionOfItsOwn(t *testing.T) {
	for value, link := range map[string]string{
		"dashboard":  "/dashboard/events",
		"1700000000": "/?since=1700000000",
		"acme-eu-42": "/orgs/acme-eu-42/events",
		"9f8e7d6c5b": "/?cursor=9f8e7d6c5b.17&next=x9f8e7d6c5b",
	} {
		s := NewSet("")
		s.AddVariables(map[string]string{"url": "https://api.test/orgs/acme-eu-42/events"})
		s.Settle()
		s.AddSession("cookie c", value)
		s.AddSession("cookie c", "0a1b2c3d4e")
		equal(t, value, renewed(s, link), link)
	}
}

func renewed(s *Set, link string) string {
	u, _ := url.Parse(link)
	return s.RenewLink(u).String()
}
