// What one key of etcd may answer.
package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/anishathalye/porcupine"
)

type operation struct {
	Host  string
	Input struct{ Kind, Key, Value, Expected string }
	// In microseconds. An operation whose outcome is unknown has neither Return nor Output.
	Call, Return int64
	Output       *struct {
		Seen  string
		Wrote bool
	}
}

// fits says whether the operation can take effect on a key that holds that value. One without an Output is a write
// that is known to have taken effect: see closeOpenEnds.
func (op operation) fits(held string) bool {
	writes := op.Input.Kind == "put" || op.Input.Kind == "swap" && op.Input.Expected == held
	if op.Output == nil {
		return writes
	}
	return op.Output.Seen == held && op.Output.Wrote == writes
}

func (op operation) wrote() bool {
	return op.Output == nil || op.Output.Wrote
}

// leaves is the value that the key holds after an operation that fits.
func (op operation) leaves() string {
	if op.wrote() {
		return op.Input.Value
	}
	return op.Output.Seen
}

func (op operation) String() string {
	what := "get"
	switch op.Input.Kind {
	case "put":
		what = fmt.Sprintf("put of %q", op.Input.Value)
	case "swap":
		what = fmt.Sprintf("swap of %q for %q", op.Input.Expected, op.Input.Value)
	}
	outcome := "got no answer, and its value was seen"
	if op.Output != nil {
		outcome = fmt.Sprintf("saw %q", op.Output.Seen)
		if op.Output.Wrote {
			outcome += " and wrote"
		}
	}
	at := time.UnixMicro(op.Call).UTC().Format("15:04:05.000")
	return fmt.Sprintf("a %s through %s at %s %s", what, cmp.Or(op.Host, "the Service"), at, outcome)
}

func register(initial string) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(held, input, _ any) (bool, any) {
			op := input.(operation)
			return op.fits(held.(string)), op.leaves()
		},
	}
}
