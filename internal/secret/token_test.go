package secret

import (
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
		equal(t, query, s.WithAccessToken(query, "new/token"), want)
	}
}
