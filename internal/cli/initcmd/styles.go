package initcmd

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"http_loader/template"
)

var (
	linkName   = regexp.MustCompile(`next`)
	linkValue  = regexp.MustCompile(`^(https?://|/|\?)`)
	backwards  = regexp.MustCompile(`prev|before|^start|^first|self|current|request`)
	cursorName = []rank{
		{regexp.MustCompile(`^(next|after|end).*(cursor|token|key|marker|offset)$|^continuation`), 3},
		{regexp.MustCompile(`cursor|^(next|after|marker|bookmark|scrollid|searchafter|lastid|pagekey|pagetoken|nextpage)$`), 2},
		{regexp.MustCompile(`^(token|offset|position)$`), 1},
	}
	nextPrefix = regexp.MustCompile(`(?i)^next[_-]?`)
	moreName   = regexp.MustCompile(`^(has)?(more|next)|^(is)?truncated$`)
	doneName   = regexp.MustCompile(`^(is)?(last|lastpage|done|end|endof.*|finished|complete)$`)
	// safeName matches what may be taken from a response for the name of a parameter or a header.
	safeName = regexp.MustCompile(`^\w[\w-]{0,60}$`)
	variable = regexp.MustCompile(`\$(\w*(?i:after|cursor)\w*)\s*:`)

	limitName  = regexp.MustCompile(`^(limit|perpage|pagesize|size|maxresults|maxitems|maxrecords|max|count|top|rows|first|take)$`)
	pageName   = regexp.MustCompile(`^(page|pagenumber|pagenum|pageno|pageindex|number)$`)
	offsetName = regexp.MustCompile(`^(offset|skip|start|startat|startindex|from)$`)
)

// offered returns the ways of paging that a response points to, the likeliest first.
func offered(p page, request Keys) (styles []Keys) {
	if template.NextLink(p.header) != "" {
		styles = append(styles, Keys{{"pagination", "link"}})
	}
	for _, name := range slices.Sorted(maps.Keys(p.header)) {
		if linkName.MatchString(plain(name)) && linkValue.MatchString(p.header.Get(name)) && safeName.MatchString(name) {
			styles = append(styles, Keys{{"pagination", "next_url"}, {"next_url_header", name}})
		}
	}
	fields := fieldsOf(p.body)
	for _, f := range fields {
		if text, _ := f.value.(string); linkName.MatchString(f.path.whole()) && linkValue.MatchString(text) {
			styles = append(styles, Keys{{"pagination", "next_url"}, {"next_url_path", f.path.jq()}})
		}
	}
	if cursor, found := best(fields, cursorScore); found {
		for _, name := range cursorParams(cursor.path, request) {
			styles = append(styles, Keys{{"pagination", "cursor"}, {"cursor_path", cursor.path.jq()}, {"cursor_param", name}})
		}
	}
	return append(styles, headerCursors(p.header, request)...)
}

// headerCursors returns the ways to send back a cursor that comes in a header, such as X-Next-Cursor.
func headerCursors(header http.Header, request Keys) (styles []Keys) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		lower := strings.ToLower(name)
		f := field{path{strings.ReplaceAll(strings.TrimPrefix(lower, "x-"), "-", "_")}, header.Get(name)}
		if !safeName.MatchString(name) || cursorScore(f) < 2 || linkValue.MatchString(header.Get(name)) || f.path.name() == "nextpage" {
			continue
		}
		for _, param := range cursorParams(f.path, request) {
			styles = append(styles, Keys{{"pagination", "cursor"}, {"cursor_path", `$headers["` + lower + `"]`}, {"cursor_param", param}})
		}
	}
	return styles
}

// cursorScore also counts a field that is null, as it is on a last page.
func cursorScore(f field) int {
	points := pointsOf(f.path.name(), cursorName)
	switch value := f.value.(type) {
	case bool:
		return 0
	case int:
		if points < 2 || f.path.name() == "nextpage" { // an echo of where this page starts, or a page number
			return 0
		}
	case string:
		if linkValue.MatchString(value) && strings.Contains(value, "?") {
			return 0
		}
	}
	if backwards.MatchString(f.path.name()) {
		return 0
	}
	return points
}

// cursorParams returns the names under which a cursor may be sent back.
func cursorParams(cursor path, request Keys) (names []string) {
	if query, _ := jsonBody(request)["query"].(string); variable.MatchString(query) {
		return []string{"variables." + variable.FindStringSubmatch(query)[1]}
	}
	fieldName := cursor.last()
	guesses := []string{fieldName, "cursor", "after"}
	if stem := nextPrefix.ReplaceAllString(fieldName, ""); stem == "" {
		guesses = []string{"cursor", "after", fieldName}
	} else if stem != fieldName {
		if fieldName[0] == 'n' {
			stem = strings.ToLower(stem[:1]) + stem[1:]
		}
		guesses = append([]string{stem}, guesses...)
	}
	group, grouped := findParam(paramsOf(request), limitName)
	if !grouped && slices.Contains(cursor[:len(cursor)-1], "page") {
		group = pageGroup(request)
	}
	for _, guess := range guesses {
		for _, name := range []string{group.sibling(guess), guess} {
			if safeName.MatchString(guess) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// pageGroup returns a parameter in the group where JSON:API keeps those of paging.
func pageGroup(request Keys) param {
	if jsonBody(request) != nil {
		return param{name: "page.size"}
	}
	return param{name: "page[size]"}
}

// numbered returns the ways of counting pages that the request or the response hints at, and then the
// commonest. Page 0 is tried before page 1, as starting too late would lose a page in silence.
func numbered(p page, request Keys) (styles []Keys) {
	hints := paramsOf(request)
	limit, _ := findParam(hints, limitName)
	for _, f := range fieldsOf(p.body) {
		if _, isNumber := f.value.(int); isNumber && safeName.MatchString(f.path.last()) {
			hints = append(hints, param{name: limit.sibling(f.path.last()), value: f.value})
		}
	}
	hints = slices.DeleteFunc(hints, func(p param) bool { return !slices.Contains([]string{"0", "1"}, template.Format(p.value)) })
	hints = append(hints, param{name: limit.sibling("page")}, param{name: limit.sibling("offset")}, param{name: pageGroup(request).sibling("number")})
	for _, hint := range hints {
		switch {
		case pageName.MatchString(hint.last()):
			style := Keys{{"pagination", "page"}, {"page_param", hint.name}}
			styles = append(styles, style.With(Key{"first", "0"}), style)
		case offsetName.MatchString(hint.last()):
			style := Keys{{"pagination", "offset"}, {"offset_param", hint.name}}
			styles = append(styles, style, style.With(Key{"first", "1"}))
		}
	}
	return styles
}

// hasMore returns the key for a response's own word on whether there is more, if it has one.
func hasMore(p page) Keys {
	for _, f := range fieldsOf(p.body) {
		switch _, isBool := f.value.(bool); {
		case isBool && moreName.MatchString(f.path.name()):
			return Keys{{"has_more_path", f.path.jq()}}
		case isBool && doneName.MatchString(f.path.name()):
			return Keys{{"has_more_path", f.path.jq() + " | booleans | not"}}
		}
	}
	return nil
}
