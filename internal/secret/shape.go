package secret

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// shortestToken is the length from which a text can be told from words by its look.
	shortestToken = 12
	// longestWord bounds the letters or digits in a row that are taken for a word or a number.
	longestWord = 19
)

// ofTheSystem are the variables that hold no secret, whatever their values look like.
var ofTheSystem = []string{"HOME", "HOSTNAME", "LANG", "OLDPWD", "PATH", "PWD", "TMPDIR", "TZ", "USER"}

var (
	// credentialVariable matches the names of variables whose value is hidden however plain it is.
	credentialVariable = regexp.MustCompile(`(?i)secret|passw|(token|key|pass)$`)
	// plainValue matches one word, and a number up to a time in milliseconds.
	plainValue   = regexp.MustCompile(`^([A-Za-z][a-z]{0,11}|[A-Z]{1,12}|[0-9]{1,13})$`)
	timeValue    = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?$`)
	addressValue = regexp.MustCompile(`^(\d{1,3}\.){3}\d{1,3}(:\d+)?$`)
	extension    = regexp.MustCompile(`(?i)(\.(json|ndjson|jsonl|csv|tsv|xml|txt|log|gz|zst|zip))+$`)
	hostValue    = regexp.MustCompile(`^(([a-z0-9-]+\.)+[a-z]{2,12}|localhost)(:\d+)?$`)
)

func namesCredential(name, value string) bool {
	return Sensitive(name) && credentialVariable.MatchString(name) && !slices.Contains([]string{"true", "false", "null"}, value)
}

// isOrdinary reports whether the value of a variable is too common to hide.
func isOrdinary(value string) bool {
	value = unescape(value)
	return len(value) < distinct || plainValue.MatchString(value) || timeValue.MatchString(value) ||
		addressValue.MatchString(value) || hostValue.MatchString(value) && !looksRandom(value)
}

var (
	// pathToken matches what could be one token in a URL, and textToken elsewhere, where base64 has its slashes.
	pathToken = regexp.MustCompile(`[\w.~%+:-]+`)
	textToken = regexp.MustCompile(`[\w.~%+/-]+(:[\w.~%+/-]+)*`)
	// alphanumeric matches the parts of a token.
	alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)
	// syllables matches the words and numbers of a name in any style, such as getAuditLogs or API_v2.
	syllables = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
)

// tokensIn returns the parts of a key's text that look like tokens. A host is none.
func tokensIn(key, text string) (tokens []string) {
	candidates := textToken
	if strings.HasSuffix(key, "url") {
		candidates = pathToken
	}
	for _, candidate := range candidates.FindAllString(urlStart.ReplaceAllString(text, " $1 "), -1) {
		candidate = withoutExtension(candidate)
		if looksRandom(unescape(candidate)) && !isOrdinary(candidate) {
			tokens = append(tokens, candidate)
			continue
		}
		for _, part := range alphanumeric.FindAllString(candidate, -1) { // as after a prefix of words
			if looksRandom(part) {
				tokens = append(tokens, part)
			}
		}
	}
	return tokens
}

// looksRandom reports whether a text is mostly digits and letters that make no words.
func looksRandom(text string) bool {
	if len(text) < shortestToken {
		return false
	}
	words, scraps, inScraps := 0, 0, 0
	for _, part := range syllables.FindAllString(text, -1) {
		switch {
		case len(part) > longestWord:
			return true
		case isWord(part):
			words++
		default:
			scraps, inScraps = scraps+1, inScraps+len(part)
		}
	}
	if len(text) > longestWord && alphanumeric.FindString(text) == text { // few names run so long without a break
		oneCase := text == strings.ToLower(text) || text == strings.ToUpper(text)
		return scraps >= 2 && (oneCase || inScraps*5 > len(text))
	}
	return scraps >= 4 && scraps > words
}

// isWord asks for three letters or more, of which a quarter are vowels.
func isWord(part string) bool {
	vowels := 0
	for _, c := range strings.ToLower(part) {
		if strings.ContainsRune("aeiouy", c) {
			vowels++
		}
	}
	return len(part) >= 3 && vowels*4 >= len(part)
}

// withoutExtension leaves the end of a file's name in sight, as that tells the format of a response.
func withoutExtension(text string) string { return extension.ReplaceAllString(text, "") }
