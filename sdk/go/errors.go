package snowmint

import (
	"fmt"
	"time"
)

// An Error is a refusal, by a server or by the client.
// [errors.Is] matches it with the sentinel of its code.
type Error struct {
	// Code is stable, for programs: such as "unknown-namespace" or "store-unavailable".
	Code string
	// Message is for people.
	Message string
	// RetryAfter is how long to wait before trying again, or zero if the server did not say.
	RetryAfter time.Duration
}

// Error returns the message and the code.
func (e *Error) Error() string {
	return fmt.Sprintf("snowmint: %s [%s]", e.Message, e.Code)
}

// Is reports whether target is the sentinel of e's code.
func (e *Error) Is(target error) bool {
	return target == code(e.Code)
}

// The sentinels for [errors.Is]: one for each of the server's codes, and the client's own two.
var (
	ErrClockBehind        error = code("clock-behind")
	ErrClockSkew          error = code("clock-skew")
	ErrClosed             error = codeClosed
	ErrConflict           error = code("conflict")
	ErrExhausted          error = code("exhausted")
	ErrForbidden          error = code("forbidden")
	ErrInvalidInput       error = codeInvalidInput
	ErrRateLimited        error = code("rate-limited")
	ErrRetired            error = code("retired")
	ErrStoreRefused       error = code("store-refused")
	ErrStoreUnavailable   error = code("store-unavailable")
	ErrTooLarge           error = code("too-large")
	ErrTooManyConnections error = code("too-many-connections")
	ErrTooSlow            error = code("too-slow")
	ErrUnauthenticated    error = code("unauthenticated")
	ErrUnknownNamespace   error = code("unknown-namespace")
	ErrUnknownRoute       error = code("unknown-route")
	ErrUnreachable        error = codeUnreachable
	ErrWorkerUnavailable  error = code("worker-unavailable")
	ErrWouldBlock         error = code("would-block")
	ErrWrongMethod        error = code("wrong-method")
)

type code string

// The codes that the client gives itself.
const (
	codeClosed       code = "closed"
	codeInvalidInput code = "invalid-input"
	codeUnreachable  code = "unreachable"
)

func (c code) Error() string {
	return "snowmint: " + string(c)
}

func (c code) errorf(format string, args ...any) *Error {
	return &Error{Code: string(c), Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return codeInvalidInput.errorf(format, args...)
}

func closed() error {
	return codeClosed.errorf("this Client is closed; make another")
}

// clone gives each caller an error of its own, since the fields can be written to.
func (e *Error) clone() *Error {
	clone := *e
	return &clone
}
