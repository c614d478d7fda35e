package secret

import (
	"errors"
	"reflect"
)

// MaskError returns an error whose text has the Set's secrets masked, or nil for nil. errors.Is and errors.As
// still find its causes.
func (s *Set) MaskError(err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{text: s.Mask(err.Error()), cause: err, set: s}
}

// Maskable is an error that callers take out of a chain in order to print it. From a masked error, errors.As
// gives them its masked copy.
type Maskable interface {
	// Masked returns a copy of the same type that shows none of the Set's secrets.
	Masked(*Set) error
}

type maskedError struct {
	text  string
	cause error
	set   *Set
}

func (e *maskedError) Error() string { return e.text }

func (e *maskedError) Unwrap() error { return e.cause }

// As is called by errors.As.
func (e *maskedError) As(target any) bool {
	if !errors.As(e.cause, target) {
		return false
	}
	found := reflect.ValueOf(target).Elem()
	if maskable, ok := found.Interface().(Maskable); ok {
		found.Set(reflect.ValueOf(maskable.Masked(e.set)))
	}
	return true
}
