// Makes one key's history cheap to search, without changing whether it is linearizable.
package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// closeOpenEnds settles the operations of unknown outcome, each of which would double the search.
//
// No value is written twice, and every answer tells what the key held. So a write whose value was seen took effect
// before the first such answer, and any other can be taken never to have happened.
func closeOpenEnds(history []operation) []operation {
	firstSeen := map[string]int64{}
	for _, op := range history {
		if op.Output == nil {
			continue
		}
		if at, seen := firstSeen[op.Output.Seen]; !seen || op.Return < at {
			firstSeen[op.Output.Seen] = op.Return
		}
	}
	var closed []operation
	for _, op := range history {
		if op.Output == nil {
			at, seen := firstSeen[op.Input.Value]
			if !seen || op.Input.Kind == "get" {
				continue
			}
			op.Return = max(at, op.Call)
		}
		closed = append(closed, op)
	}
	return closed
}

type segment struct {
	initial    string
	operations []porcupine.Operation
}

// segments cuts the history after each write that overlaps no other, since every legal order has the same value
// there. Porcupine's memory grows with the square of a history's length.
func segments(history []operation) []segment {
	slices.SortFunc(history, func(a, b operation) int { return cmp.Compare(a.Call, b.Call) })
	var parts []segment
	var current segment
	lastReturn := int64(math.MinInt64)
	for index, op := range history {
		current.operations = append(current.operations, porcupine.Operation{Input: op, Call: op.Call, Return: op.Return})
		if index == len(history)-1 || op.wrote() && lastReturn < op.Call && op.Return < history[index+1].Call {
			parts = append(parts, current)
			current = segment{initial: op.leaves()}
		}
		lastReturn = max(lastReturn, op.Return)
	}
	return parts
}
