package config

import (
	"errors"
	"fmt"

	"http_loader/internal/secret"
)

// An Error is a fault in the value of one key. The causes that a caller can act on are ErrTwice, Misspelt,
// *Relation and *secret.MissingError.
type Error struct {
	Key string
	Err error
}

// Errorf returns an *Error.
func Errorf(key, format string, args ...any) error { return &Error{key, fmt.Errorf(format, args...)} }

func (e *Error) Error() string { return "key " + e.Key + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Masked implements secret.Maskable.
func (e *Error) Masked(secrets *secret.Set) error { return &Error{e.Key, secrets.MaskError(e.Err)} }

// ErrTwice is the fault of a key that may stand only once.
var ErrTwice = errors.New("it is given twice")

// Misspelt is the fault of a key that is not in the table, but is like one that is.
type Misspelt struct{ Likely string }

func (m Misspelt) Error() string { return "there is no such key; did you mean " + m.Likely + "?" }

// A Relation is a fault that lies between keys, as when one needs or excludes another.
type Relation struct {
	Reason     string
	Others     []string // the keys whose presence or value has led to it
	OrTemplate bool     // a template of the request could have met the need
	Setting    bool     // the key is a setting that the preset needs or refuses
}

func (r *Relation) Error() string { return r.Reason }

// Between returns an *Error whose cause is a *Relation of a key with others.
func Between(key, reason string, others ...string) error {
	return &Error{key, &Relation{Reason: reason, Others: others}}
}
