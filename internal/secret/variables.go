package secret

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A variable is a part of a request's config that a ${VAR} has, or may have, put there. It is masked and
// sealed as a credential is. But it may as well be an account's id, so a link to another host may hold it.
type variable struct {
	name, value string
}

var (
	variableName = regexp.MustCompile(`^\w+$`)
	// envCall matches a template's reading of a variable.
	envCall = regexp.MustCompile("\\benv\\s+[\"`](\\w+)")
	// urlStart matches a URL up to its path: the userinfo, and then the host.
	urlStart = regexp.MustCompile(`(?i)https?://(?:([^/?#\s]*)@)?([^/?#\s"'{]*)`)
)

// AddVariables hides what variables have put into the keys that make up requests. Fluent Bit expands them
// before the plugin sees a key. So one of the environment is known by its value, and one of the config's
// own, which the plugin cannot read, by looking like a token.
func (s *Set) AddVariables(keys map[string]string) {
	written := strings.Join(slices.Collect(maps.Values(keys)), "\n")
	found := fromEnvironment(written)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		for i, token := range tokensIn(key, keys[key]) {
			found = append(found, variable{key + "." + strconv.Itoa(i+1), token})
		}
	}
	for _, v := range slices.Clone(found) {
		if decoded := unescape(v.value); decoded != v.value {
			found = append(found, variable{v.name + ".decoded", decoded})
			written += "\n" + decoded
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.variables, s.written = found, written
	s.respell()
}

func fromEnvironment(written string) (found []variable) {
	var hosts string
	for _, match := range urlStart.FindAllStringSubmatch(written, -1) {
		hosts += match[2] + " "
	}
	read := map[string]bool{}
	for _, match := range envCall.FindAllStringSubmatch(written, -1) {
		read[match[1]] = true
	}
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		if len(value) < shortest || !variableName.MatchString(name) || slices.Contains(ofTheSystem, name) {
			continue
		}
		used := read[name] || spelling{text: value}.index(written) >= 0
		if used && !strings.Contains(hosts, value) {
			found = append(found, secretParts(name, value)...)
		}
	}
	return found
}

// secretParts returns what must be hidden of a variable. Of a whole URL, that leaves the host in sight.
func secretParts(name, value string) (parts []variable) {
	value = withoutExtension(value)
	if start := urlStart.FindStringSubmatch(value); start != nil && strings.HasPrefix(value, start[0]) {
		for i, piece := range pieces(strings.ReplaceAll(start[1], ":", "/") + "/" + value[len(start[0]):]) {
			if !isOrdinary(piece) {
				parts = append(parts, variable{name + "." + strconv.Itoa(i+1), piece})
			}
		}
		return parts
	}
	if namesCredential(name, value) || slices.ContainsFunc(pieces(value), func(piece string) bool { return !isOrdinary(piece) }) {
		return []variable{{name, value}}
	}
	return nil
}

// pieces splits a path, a query or a list.
func pieces(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("/?&=#,", c) })
}

func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// HasVariables reports whether MaskReversibly can differ from Mask.
func (s *Set) HasVariables() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.variables) > 0
}

// placeholder matches what MaskReversibly puts in place of a variable: its name and encoding.
var placeholder = regexp.MustCompile(`\*\*\*([\w.]+):([0-9]{1,2})\*\*\*`)

// MaskReversibly is Mask for events, which may well hold the value of a variable. Restore puts that back.
func (s *Set) MaskReversibly(text string) string {
	return replace(text, s.allSpellings(), func(_ string, sp spelling) string {
		if sp.variable == nil {
			return Hidden
		}
		return Hidden + sp.variable.name + ":" + strconv.Itoa(sp.encoding) + Hidden
	})
}

// Restore undoes MaskReversibly for the variables that are set.
func (s *Set) Restore(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		value, known := s.variable(parts[1])
		encoding, _ := strconv.Atoi(parts[2]) // the pattern admits only digits
		if !known || encoding >= len(encodings) {
			return match
		}
		return encodings[encoding](value)
	})
}

func (s *Set) variable(name string) (value string, known bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	i := slices.IndexFunc(s.variables, func(v variable) bool { return v.name == name })
	if i < 0 {
		return "", false
	}
	return s.variables[i].value, true
}

// sealedVariable is the form of a variable's name in sealed text: its name, length and checksum.
const sealedVariable = "$%s %d %x"

func (v variable) sealedName() string {
	return fmt.Sprintf(sealedVariable, v.name, len(v.value), checksum(v.value))
}

func checksum(value string) string {
	sum := sha256.Sum256([]byte(value))
	return string(sum[:4])
}

// unsealVariable looks for the very value first, as the config may now give it in another way: under another
// name, in place, or as {{secrets.NAME}}. Failing that, it has been rotated.
func (s *Set) unsealVariable(sealedName string) (value string, known bool) {
	var name, sum string
	var length int
	if _, err := fmt.Sscanf(sealedName, sealedVariable, &name, &length, &sum); err != nil || length <= 0 {
		return "", false
	}
	s.mu.RLock()
	texts := []string{s.written}
	for _, values := range s.values {
		texts = append(texts, values...)
	}
	for _, v := range s.variables {
		texts = append(texts, v.value)
	}
	s.mu.RUnlock()
	for _, text := range texts {
		for start := range len(text) - length + 1 {
			if value := text[start : start+length]; checksum(value) == sum {
				return value, true
			}
		}
	}
	if value, known := s.variable(name); known {
		return value, true
	}
	return s.current(referencePrefix + name)
}
