package httpx

import "context"

// A TimeoutError says which time limit was hit.
type TimeoutError string

func (e TimeoutError) Error() string { return string(e) }

// Is lets callers treat our limits as they do any deadline.
func (TimeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// Cause returns why ctx ended, if it has, in place of the error that this caused.
func Cause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
