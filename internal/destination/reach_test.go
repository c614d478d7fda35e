package destination

import (
	"slices"
	"testing"
)

func rewriteTag(match string, rules ...string) Plugin {
	filter := Plugin{Name: "rewrite_tag", Instance: match, Properties: []Property{{"match", match}}}
	for _, rule := range rules {
		filter.Properties = append(filter.Properties, Property{"Rule", rule})
	}
	return filter
}

func instances(plugins []Plugin) (names []string) {
	for _, p := range plugins {
		names = append(names, p.Instance)
	}
	return names
}

func TestReachFollowsTags(t *testing.T) {
	for _, c := range []struct {
		name, key       string
		filters         []Plugin
		reached, missed []string
	}{
		{"no filter", "match", nil, []string{"*", "api.okta", "api.*", "*okta", "a*i*a"}, []string{"", "api", "API.*", "api.okta*a"}},
		{"literal", "match", []Plugin{rewriteTag("api.*", "$a .* siem false")}, []string{"siem", "api.okta"}, []string{"siem.*"}},
		{"another's rule", "match", []Plugin{rewriteTag("kube.*", "$a .* siem false")}, nil, []string{"siem"}},
		{"parts", "match", []Plugin{rewriteTag("api.*", "$a .* x.$TAG[1].$TAG[7].$TAG true")}, []string{"x.okta..api.okta"}, []string{"x.api.*"}},
		{"member", "match", []Plugin{rewriteTag("api.*", `$a "^(a b)$" by.$actor['a.b'].$1.end true`)},
			[]string{"by.me.*", "*.end", "by.a.b.c.end"}, []string{"kube.*", "*.log", "by.end"}},
		{"chain", "match", []Plugin{rewriteTag("b.*", "$a .* c.$TAG[0].$TAG[1] false"), rewriteTag("api.*", "$a .* b.$kind false")},
			[]string{"c.b.login"}, []string{"c.a.*"}},
		{"cycle", "match", []Plugin{rewriteTag("*", "$a .* x.$TAG$TAG false", "$a .* y.$TAG false")}, []string{"x.y.x.*"}, []string{"z.*"}},
		{"unreadable rule", "match", []Plugin{rewriteTag("api.*", "$a")}, []string{"z"}, nil},
		{"regexp", "match_regex", nil, []string{`api`, `^api\.(okta|duo)$`, `(?i)API`, `^(?!kube)`}, []string{`okta`, `api$`, `^kube\.`}},
		{"regexp and pattern", "match_regex", []Plugin{rewriteTag("api.*", "$a .* by.$kind.end false")},
			[]string{`^by\.\d+\.end$`, `.*login`}, []string{`^kube`, `^by\..*\.log$`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := Pipeline{Filters: c.filters}
			for _, match := range slices.Concat(c.reached, c.missed) {
				p.Outputs = append(p.Outputs, Plugin{Instance: match, Properties: []Property{{c.key, match}}})
			}
			if got := instances(p.Reach("api.okta", nil).Outputs); !slices.Equal(got, c.reached) {
				t.Errorf("reached %q, want %q", got, c.reached)
			}
		})
	}
}

func TestReachHasFiltersAndRoutes(t *testing.T) {
	p := Pipeline{
		Filters: []Plugin{rewriteTag("b"), rewriteTag("z"), rewriteTag("a", "$k .* b false")},
		Outputs: []Plugin{{Instance: "routed"}, {Instance: "other"}},
	}
	reach := p.Reach("a", []string{"routed"})
	if got := instances(slices.Concat(reach.Filters, reach.Outputs)); !slices.Equal(got, []string{"b", "a", "routed"}) {
		t.Errorf("reached %q", got)
	}
}

func TestRoutesStandInPlaceOfTheTag(t *testing.T) {
	all := []Property{{"match", "*"}}
	p := Pipeline{Outputs: []Plugin{{Instance: "routed"}, {Instance: "matched", Properties: all}, {Name: "prometheus_exporter", Properties: all}}}
	if got := instances(p.Reach("a", []string{"routed"}).Outputs); !slices.Equal(got, []string{"routed"}) {
		t.Errorf("reached %q", got)
	}
	p.Filters = []Plugin{{Name: "multiline", Properties: all}}
	if got := instances(p.Reach("a", []string{"routed"}).Outputs); !slices.Equal(got, []string{"routed", "matched"}) {
		t.Errorf("through an emitter, reached %q", got)
	}
}
