package flbconf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

type files map[string]string

// enter writes the files to a new directory, whose name would trip a careless glob, and goes there.
func enter(t *testing.T, tree files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "[etc]")
	for name, text := range tree {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	return dir
}

func read(t *testing.T, path string) *Config {
	t.Helper()
	config, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// summary gives "key=value|key=value" for each input, a line each.
func summary(config *Config) string {
	var inputs []string
	for _, input := range config.Inputs {
		var pairs []string
		for _, p := range input.Properties {
			pairs = append(pairs, p.Key+"="+p.Value)
		}
		inputs = append(inputs, strings.Join(pairs, "|"))
	}
	return strings.Join(inputs, "\n")
}

const yamlInput = "pipeline:\n  inputs:\n    - name: a\n"

var goodFiles = []struct{ name, file, text, want string }{
	{"empty classic", "c.conf", "", ""},
	{"any other extension is classic", "c.txt", "[INPUT]\n  name a", "name=a"},
	{"other sections", "c.conf", "[SERVICE]\n  flush 1\n[INPUT]\n  name a\n[OUTPUT]\n  name null\n[INPUT]\n  name b\n", "name=a\nname=b"},
	{"comments", "c.conf", "# one\n[INPUT] # two\n      # three\n  \n  name a # stays\n", "name=a # stays"},
	{"quotes and repeats", "c.conf", "[INPUT]\n  name a\n  header \"A: 1\\n\"\n  header   B:  2  \n", `name=a|header="A: 1\n"|header=B:  2`},
	{"classic keys are not camel case", "c.conf", "[INPUT]\n  name a\n  pullInterval 1s\n", "name=a|pullinterval=1s"},
	{"group", "c.conf", "[INPUT]\n  name a\n  [group one]\n    inner 1\n  outer 2\n    deep 3\n", "name=a|outer=2|deep=3"},
	{"late @SET", "c.conf", "[INPUT]\n  name ${A}${B}\n@SET A=0\n@set A=x=y z\n@SET B=${A}\n@OTHER thing\n", "name=x=y z${A}"},
	{"long line", "c.conf", "[INPUT]\n  name " + strings.Repeat("a", 70_000), "name=" + strings.Repeat("a", 70_000)},

	{"empty YAML", "c.yaml", "# nothing\n", ""},
	{"empty blocks", "c.YML", "env:\nincludes:\npipeline:\n  inputs:\n", ""},
	{"scalars stay text", "c.yaml", yamlInput + "      a: 010\n      b: on\n      c: null\n      d:\n      e: 1e3\n", "name=a|a=010|b=on|c=null|d=|e=1e3"},
	{"quoted and block", "c.yaml", yamlInput + "      url: ' {{.x}} '\n      header: |\n        A: 1\n        B: 2\n", "name=a|url={{.x}}|header=A: 1\nB: 2"},
	{"camel case", "c.yaml", yamlInput + "      pullInterval: 1\n      DataDir: 2\n      data_Exp: 3\n      oauth2ClientId: 4\n",
		"name=a|pull_interval=1|datadir=2|data_exp=3|oauth2_client_id=4"},
	{"lists and repeats", "c.yaml", yamlInput + "      h: [1, 2]\n      x: 3\n      h: 4\n", "name=a|h=1|h=2|x=3|h=4"},
	{"nested blocks", "c.yaml", yamlInput + "      processors:\n        logs:\n          - name: lua\n      routes:\n        - name: r\n      tag: t\n", "name=a|tag=t"},
	{"two documents", "c.yaml", yamlInput + "---\n" + yamlInput, "name=a\nname=a"},
	{"late env", "c.yaml", yamlInput + "      v: <${myVar}${my_var}>\nenv:\n  myVar: ' 1 '\n", "name=a|v=< 1 >"},
	{"env as a list", "c.yaml", "env:\n  - A: 1\n  - {name: B, value: 2, refresh_interval: 5}\n  - name: C\n" + yamlInput + "      v: ${A}${B}${C:-3}\n", "name=a|v=123"},
}

func TestRead(t *testing.T) {
	for _, tt := range goodFiles {
		t.Run(tt.name, func(t *testing.T) {
			enter(t, files{tt.file: tt.text})
			if got := summary(read(t, tt.file)); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestSpellingMakesNoDifference(t *testing.T) {
	plain := files{
		"c.conf": "@SET v=1\n[input]\n    name A\n    pull_interval ${v}\n",
		"c.yaml": "env:\n  v: 1\npipeline:\n  inputs:\n    - name: A\n      pull_interval: |\n        ${v}\n        2\n",
	}
	spellings := map[string]func(string) string{
		"BOM":      func(s string) string { return "\ufeff" + s },
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"tabs":     strings.NewReplacer("    name ", "\tname\t", "    pull_interval ", "\tpull_interval\t\t", "SET ", "SET\t", ": ", ":\t").Replace,
		"one tab":  strings.NewReplacer("    name ", "\tname ").Replace,
		"capitals": strings.NewReplacer("input", "INPUT", "name", "Name", "pull_interval", "PULL_Interval", "env", "Env", "pipeline", "Pipeline").Replace,
	}
	for file, text := range plain {
		for name, respell := range spellings {
			t.Run(file+" "+name, func(t *testing.T) {
				enter(t, plain)
				want := read(t, file)
				enter(t, files{file: respell(text)})
				if got := read(t, file); !reflect.DeepEqual(got.Inputs, want.Inputs) || got.Inputs[0].Get("NAME") != "A" {
					t.Errorf("got %+v, want %+v", got, want)
				}
			})
		}
	}
}

func TestPositions(t *testing.T) {
	enter(t, files{
		"c.conf": "\n[INPUT]\n  name a\n@INCLUDE d.conf\n  tag t\n",
		"d.conf": "[INPUT]\n  name b\n",
		"c.yaml": yamlInput + "      url:\n        u\n      header:\n        - h\n",
	})
	for file, want := range map[string]string{
		"c.conf": "c.conf:2 name c.conf:3 tag c.conf:5 d.conf:1 name d.conf:2 ",
		"c.yaml": "c.yaml:3 name c.yaml:3 url c.yaml:4 header c.yaml:7 ",
	} {
		got := ""
		for _, input := range read(t, file).Inputs {
			got += fmt.Sprintf("%s:%d ", input.File, input.Line)
			for _, p := range input.Properties {
				got += fmt.Sprintf("%s %s:%d ", p.Key, p.File, p.Line)
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheRestOfThePipeline(t *testing.T) {
	enter(t, files{
		"c.conf": "[SERVICE]\n  Daemon on\n[FILTER]\n  name lua\n[OUTPUT]\n  name es\n  Retry_Limit ${N}\n@SET N=5\n",
		"c.yaml": "service:\n  daemon: on\nenv: {N: 5}\npipeline:\n  filters:\n    - {name: lua, rule: [a, b]}\n" +
			"  outputs:\n    - {name: es, processors: {logs: []}, retryLimit: '${N}'}\n",
	})
	for _, file := range []string{"c.conf", "c.yaml"} {
		c := read(t, file)
		if got := c.Service.Get("daemon") + c.Filters[0].Get("name") + c.Outputs[0].Get("retry_limit"); got != "onlua5" {
			t.Errorf("%s gives %q", file, got)
		}
	}
}

func TestMangles(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "{{.x}}": false, "${A}${B}": false, "${A} {{.x}}": false, "{ ${A}": false,
		"{{.x}} ${A}": true, "${A} {{.x}} ${B}": true, `{"a": {}, "b": "${B}"}`: true,
	} {
		if mangles(text) != want {
			t.Errorf("mangles(%q) is not %v", text, want)
		}
	}
}

func TestGetTakesTheFirst(t *testing.T) {
	s := Section{Properties: []Property{{Key: "a", Value: "1"}, {Key: "a", Value: "2"}}}
	if got := s.Get("a") + s.Get("b"); got != "1" {
		t.Errorf("got %q, want 1", got)
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("FROM_ENV", "env")
	t.Setenv("HIDDEN", "env")
	t.Setenv("HOSTNAME", "")
	os.Unsetenv("HOSTNAME")
	host, _ := os.Hostname()
	v := variables{"A": "1", "HIDDEN": "config", "EMPTY": ""}
	for text, want := range map[string]string{
		"${A}${FROM_ENV}/${HIDDEN}":    "1env/config",
		"<${a}>":                       "<>",
		"${A:-x} ${EMPTY:-x} ${NO:-x}": "1 x x",
		"${NO:-http://h:1/a:-b}":       "http://h:1/a:-b",
		"{{.x}} ${A} {{$y}} ${A}":      "{{.x}} 1 {{$y}} 1",
		"$A ${} ${A":                   "$A ${} ${A",
		"${HOSTNAME}":                  host,
	} {
		if got, _ := v.expand(text); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestIncludes(t *testing.T) {
	classic := func(name string) string { return "[INPUT]\n  name " + name + "\n" }
	yaml := func(name string) string { return "pipeline:\n  inputs:\n    - name: " + name + "\n" }
	tests := []struct {
		name, main, want string
		tree             files
	}{
		{"classic glob", "etc/c.conf", "1 2 3", files{
			"etc/c.conf": "@include d/*.conf\n" + classic("3"), "etc/d/b.conf": classic("2"), "etc/d/a.conf": classic("1"), "etc/d/.old.conf": classic("x"),
		}},
		{"classic is relative to the main file", "etc/c.conf", "1", files{
			"etc/c.conf": "@INCLUDE d/a.conf\n", "etc/d/a.conf": "@INCLUDE b.conf\n", "etc/b.conf": classic("1"), "etc/d/b.conf": classic("x"),
		}},
		{"classic prefers the working directory", "etc/c.conf", "1", files{
			"etc/c.conf": "@INCLUDE b.conf\n", "b.conf": classic("1"), "etc/b.conf": classic("x"),
		}},
		{"YAML is relative to the including file", "etc/c.yaml", "1 2 3", files{
			"etc/c.yaml": yaml("1") + "includes: [d/a*]\n", "etc/d/a": "includes: [b.yaml]\n" + yaml("3"), "etc/d/b.yaml": yaml("2"), "etc/b.yaml": yaml("x"),
		}},
		{"variables from includes and files", "c.yaml", "12", files{
			"c.yaml": yaml("${A}${B}") + "includes: [e.yaml]\n", "e.yaml": "env:\n  - A: file://a\n  - {name: B, value: x, uri: 'file://b'}\n", "a": "1\n", "b": "2",
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			dir := enter(t, tt.tree)
			for _, path := range []string{tt.main, filepath.Join(dir, tt.main)} {
				if got := strings.NewReplacer("name=", "", "\n", " ").Replace(summary(read(t, path))); got != tt.want {
					t.Errorf("%s gives %q, want %q", path, got, tt.want)
				}
			}
		})
	}
}

var badFiles = []struct{ file, text, want string }{
	{"c.conf", "[INPUT\n", "c.conf:1: the section's name lacks"},
	{"c.conf", "  name a\n", "c.conf:1: this indented line is in no section"},
	{"c.conf", yamlInput, "c.conf:1: expected a [SECTION]"},
	{"c.conf", "[INPUT]\n  name a\n  hunter2\n", "c.conf:3: expected a key, a space and a value"},
	{"c.conf", "[INPUT]\n  name a\n       hunter2 b\n", "c.conf:3: this line is not indented like"},
	{"c.conf", "\n[INPUT]\n  url hunter2\n", "c.conf:2: this input has no name"},
	{"c.conf", "@SET hunter2\n", "c.conf:1: expected @SET NAME=value"},
	{"c.conf", "@SET A=file://gone\n", "c.conf:1: variable A: open gone"},
	{"c.conf", "@SET A=file://empty\n", "c.conf:1: variable A: empty is empty"},
	{"c.conf", "@INCLUDE\n", "c.conf:1: expected @INCLUDE and a file"},
	{"c.conf", "\n@INCLUDE gone\n", "c.conf:2: cannot include gone: stat gone"},
	{"c.conf", "@INCLUDE gone*\n", "c.conf:1: cannot include gone*: no file matches"},
	{"c.conf", "@INCLUDE empty\n@INCLUDE empty\n", "c.conf:2: cannot include empty: empty is included twice"},
	{"c.conf", "@INCLUDE back.conf\n", "back.conf:1: cannot include c.conf: c.conf is included twice, or includes itself"},

	{"c.yaml", "includes: [back.yaml]\n", "back.yaml:2: cannot include ./c.yaml: c.yaml is included twice, or includes itself"},
	{"c.yaml", yamlInput + "      url: {{.hunter2}}\n", "c.yaml:4: url: " + quoteAdvice},
	{"c.yaml", yamlInput + "      body: {\"a\": \"hunter2\"}\n", "c.yaml:4: body: " + quoteAdvice},
	{"c.yaml", yamlInput + "      header:\n        - {{.x}}\n", "c.yaml:5: header: " + quoteAdvice},
	{"c.yaml", yamlInput + "      tag: t\n      url: {{.x}}/hunter2\n      out: 1\n", "c.yaml:5: " + quoteAdvice},
	{"c.yaml", yamlInput + "      header: |\n        A: {{.x}}\n      url: {{if .x}}a{{end}}\n", "c.yaml:6: " + quoteAdvice},
	{"c.yaml", yamlInput + "      header:\n        A: hunter2\n", "c.yaml:5: header must be text, not a map"},
	{"c.yaml", yamlInput + "      a: &x 1\n      b: *x\n", "c.yaml:5: b is a YAML alias"},
	{"c.yaml", yamlInput + "      a: 1\n     b: 2\n      c: 3\n", "c.yaml:5: not valid YAML: did not find expected"},
	{"c.yaml", yamlInput + "      a: 'hunter2\n      b: 2\n", "c.yaml:4: not valid YAML"},
	{"c.yaml", yamlInput + "      a: \xff\n      b: 2\n", "c.yaml:4: not valid YAML"},
	{"c.yaml", "pipeline:\n\tinputs:\n", "c.yaml:2: not valid YAML"},
	{"c.yaml", "pipeline:\n  input: []\n", `c.yaml:2: a pipeline has inputs, filters and outputs, and no "input"`},
	{"c.yaml", "pipeline:\n  inputs:\n    name: a\n", "c.yaml:3: inputs must be a list, not a map"},
	{"c.yaml", "env:\n  A: [1]\n", "c.yaml:2: A must be text, not a list"},
	{"c.yaml", "- a\n", "c.yaml:1: a config must be a map, not a list"},
}

func TestErrors(t *testing.T) {
	for i, tt := range badFiles {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			enter(t, files{tt.file: tt.text, "empty": "", "back.conf": "@INCLUDE c.conf\n", "back.yaml": "includes:\n  - ./c.yaml\n"})
			_, err := Read(tt.file)
			if err == nil || !strings.HasPrefix(err.Error(), tt.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no secret", err, tt.want)
			}
		})
	}
}

func TestMissingFile(t *testing.T) {
	if _, err := Read(filepath.Join(t.TempDir(), "c.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want %v", err, fs.ErrNotExist)
	}
}
