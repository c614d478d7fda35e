package paging

import "errors"

// ErrStuck matches the errors of paging that goes nowhere.
var ErrStuck = errors.New("the paging is stuck")
