package template

import (
	"cmp"
	"encoding/base32"
	"encoding/base64"
	"errors"
	"time"
)

// strictFunctions replace those of sprig that give a made-up value for bad input, which would move a position
// without a word. Empty text is no bad input: it is what an unset variable or header gives.
func strictFunctions(sprig map[string]any) map[string]any {
	return map[string]any{
		"toDate": func(layout, text string) (time.Time, error) {
			if text == "" {
				return time.Time{}, nil
			}
			return time.ParseInLocation(layout, text, time.Local)
		},
		"dateModify": dateModify, "date_modify": dateModify,
		"regexMatch": sprig["mustRegexMatch"],
		"b64dec":     decoding(base64.StdEncoding.DecodeString),
		"b32dec":     decoding(base32.StdEncoding.DecodeString),
	}
}

func dateModify(by string, t time.Time) (time.Time, error) {
	d, err := time.ParseDuration(cmp.Or(by, "0"))
	return t.Add(d), err
}

func decoding(decode func(string) ([]byte, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		plain, err := decode(text)
		return string(plain), err
	}
}

// checkZone refuses a last argument that names no time zone, which sprig would take for UTC.
func checkZone(args []value) error {
	if _, err := time.LoadLocation(Format(args[len(args)-1].v)); err != nil {
		return errors.New(args[len(args)-1].name + " is not the name of a time zone, such as America/New_York")
	}
	return nil
}
