// Checks a history of etcd's keys for linearizability with Porcupine.
//
// It reads the operations that sandbox/load/history/registers.ts records, as a JSON array on standard input, and
// prints a verdict as JSON.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

type verdict struct {
	// One line for each segment that is not linearizable.
	Violations []string `json:"violations"`
	// How many segments the time did not suffice for.
	Undecided int `json:"undecided"`
}

func check(history []operation, deadline time.Time) verdict {
	byKey := map[string][]operation{}
	for _, op := range history {
		byKey[op.Input.Key] = append(byKey[op.Input.Key], op)
	}
	result := verdict{Violations: []string{}}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		for _, part := range segments(closeOpenEnds(byKey[key])) {
			// To Porcupine, a timeout of 0 or less means none.
			timeout := max(time.Until(deadline), time.Nanosecond)
			outcome, info := porcupine.CheckOperationsVerbose(register(part.initial), part.operations, timeout)
			if outcome == porcupine.Illegal {
				result.Violations = append(result.Violations, key+": "+explain(part, info))
			} else if outcome != porcupine.Ok {
				result.Undecided++
			}
		}
	}
	return result
}

// explain names the operation at which the longest legal order gets stuck.
func explain(part segment, info porcupine.LinearizationInfo) string {
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	held := part.initial
	for _, index := range longest {
		held = part.operations[index].Input.(operation).leaves()
	}
	var stuck *porcupine.Operation
	for index, op := range part.operations {
		if !slices.Contains(longest, index) && (stuck == nil || op.Return < stuck.Return) {
			stuck = &op
		}
	}
	return fmt.Sprintf("the key held %q, but %v", held, stuck.Input)
}

func main() {
	timeout := flag.Duration("timeout", 30*time.Second, "how long the search may take in all")
	flag.Parse()
	var history []operation
	if err := json.NewDecoder(os.Stdin).Decode(&history); err != nil {
		log.Fatalf("The history is no JSON array of operations: %v", err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(check(history, time.Now().Add(*timeout))); err != nil {
		log.Fatal(err)
	}
}
