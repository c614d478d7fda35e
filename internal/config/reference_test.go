package config

import (
	"fmt"
	"strings"
)

const referenceHead = `# Keys

<!-- Made from the tables of keys by "make docs". -->

Key names may be in any letter case. An unknown key, a bad value or a missing secret fails start-up,
naming the input and the key. Fluent Bit's own keys (` + "`alias`, `tag`, `mem_buf_limit`, `storage.type`" + `)
work as on any input, and ` + "`core.*`" + ` keys are ignored.

| Type | Written as |
|---|---|
| template | A [Go template](templates.md), or plain text |
| jq | A [jq](https://jqlang.org/manual/) expression |
| duration | ` + "`500ms`, `30s`, `5m`, `1h30m`, `7d`" + ` |
| size | ` + "`512K`, `64M`, `1G`" + `, in powers of 1,024 |
| list | Items separated by commas, or a YAML list |
| secret | Text that is kept out of logs and state, however it is written |

` + "`{{secrets.NAME}}`" + ` works in every key. In a classic config, quotes around a value are removed and
` + "`\\n`" + ` separates headers and the lines of a PEM text.
`

// Reference returns the page that lists every key, in Markdown.
func Reference(schema Schema) string {
	var page strings.Builder
	page.WriteString(referenceHead)
	escape := strings.NewReplacer("|", `\|`).Replace
	for _, g := range groupsOf(schema) {
		fmt.Fprintf(&page, "\n## %s\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n", g.Title)
		for _, row := range g.Keys {
			def := row.Default
			if def != "" {
				def = "`" + def + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", row.Name, row.Value.kind, escape(def), escape(row.Help))
		}
	}
	return page.String()
}
