package template

import (
	"encoding/json"
	"testing"
)

func renderWith(t *testing.T, vars *Variables, source string) string {
	t.Helper()
	result, err := mustCompile(t, Text, source).Render(t.Context(), sampleData(t), vars)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return result.Text
}

func TestVariablesSurviveARestart(t *testing.T) {
	for expression, want := range map[string]string{
		`.Response.Body.big`:  "int 1152922976252290817",
		`.Response.Body.huge`: "*big.Int 123456789012345678901234567890",
		`add 1 1`:             "int 2",
		`2.0`:                 "float64 2",
		`"2"`:                 "string 2",
		`b64dec "/w=="`:       "string \xff",
		`.Response.Body.null`: "<nil>",
		`parseDuration "90s"`: "time.Duration 1m30s",
		`.LastRequestTime`:    "time.Time 2031-04-05 06:00:00 +0000 UTC",
		`mustToDate timeRFC3339 .Response.Body.at`: "time.Time 2031-04-05 06:07:08 +0200 +0200",
		`.Request.URL`:                      "string https://api.example/v2/events?since=10%3A00%2B02&n=2",
		`splitList "," "a,b"`:               `[]interface {} ["a","b"]`,
		`dict "float" (list dict 0.5 list)`: `map[string]interface {} {"float":[{},0.5,[]]}`,
	} {
		var before, after Variables
		renderWith(t, &before, `{{set_variable "v" (`+expression+`)}}`)
		saved, err := json.Marshal(before)
		if err == nil {
			err = json.Unmarshal(saved, &after)
		}
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		for _, vars := range []*Variables{&before, &after} {
			if got := renderWith(t, vars, `{{typeOf (get_variable "v")}} {{get_variable "v"}}`); got != want {
				t.Errorf("%s: got %q, want %q", expression, got, want)
			}
		}
	}
}

func TestACopyOfVariablesIsASnapshot(t *testing.T) {
	var vars Variables
	renderWith(t, &vars, `{{set_variable "a" (dict "n" 1)}}{{set_variable "b" 1}}`)
	snapshot := vars
	renderWith(t, &vars, `{{set_variable "a" (set (get_variable "a") "n" 2)}}{{unset_variable "b"}}{{unset_variable "c"}}`)
	const show = `{{get_variable "a"}} {{has_variable "b"}} {{get_variable "b" | quote}}`
	if got := renderWith(t, &snapshot, show); got != `{"n":1} true "1"` {
		t.Errorf("the snapshot has %s", got)
	}
	if got := renderWith(t, &vars, show); got != `{"n":2} false ""` {
		t.Errorf("the original has %s", got)
	}
}

func TestSavedFormOfVariables(t *testing.T) {
	var vars Variables
	if saved, err := json.Marshal(vars); err != nil || string(saved) != "{}" {
		t.Errorf("none are saved as %s, %v", saved, err)
	}
	renderWith(t, &vars, `{{set_variable "v" (list 1 "a" 1.0 .Window.Start (parseDuration "1us") (dict "k" nil))}}`)
	const want = `{"v":[1,"a",{"float":1},{"time":"2031-04-05T06:00:00Z"},{"duration":1000},{"object":{"k":null}}]}`
	if saved, err := json.Marshal(vars); err != nil || string(saved) != want {
		t.Errorf("saved as %s, %v", saved, err)
	}
	for _, corrupt := range []string{`[]`, `{"v":{}}`, `{"v":[{"time":"noon"}]}`, `{"v":{"object":{"k":{"x":1}}}}`} {
		if err := json.Unmarshal([]byte(corrupt), &vars); err == nil {
			t.Errorf("%s was accepted", corrupt)
		}
	}
}
