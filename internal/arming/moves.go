package arming

// A move renames or removes an operator or a state. A file of moves often outlives the upgrade that it
// was written for, and doing a move twice could destroy or cross what the first time put in place.

type move[Name comparable] struct {
	from, to Name
	remove   bool
}

type moveOutcome int

const (
	// moveDue is to be made.
	moveDue moveOutcome = iota
	// moveDone has been made before.
	moveDone
	// moveUnknown names nothing that is stored.
	moveUnknown
	// moveTaken would replace something that stays.
	moveTaken
	// moveCycle is due, unless it was made before: the stored names cannot tell.
	moveCycle
)

// judgeMoves decides each of a set of moves that are made all at once. With fresh, they are known not
// to have been made; with applied, they are known to have been.
func judgeMoves[Name comparable](moves []move[Name], stored func(Name) bool, fresh, applied bool) []moveOutcome {
	outcomes := make([]moveOutcome, len(moves))
	bySource := map[Name]int{}
	for i, m := range moves {
		bySource[m.from] = i
		if applied {
			outcomes[i] = moveDone
		} else if !stored(m.from) {
			outcomes[i] = moveUnknown
		}
	}
	// A rename whose source is gone and whose target is there was made, and so was the move that
	// cleared the way for it.
	for i, m := range moves {
		if outcomes[i] != moveUnknown || m.remove || fresh || !stored(m.to) {
			continue
		}
		for next, chained := i, true; chained && outcomes[next] != moveDone; {
			if outcomes[next] = moveDone; moves[next].remove {
				break
			}
			next, chained = bySource[moves[next].to]
		}
	}
	targets := map[Name]bool{}
	for i, m := range moves {
		if outcomes[i] != moveDue || m.remove {
			continue
		}
		next, vacated := bySource[m.to]
		switch {
		case targets[m.to] || stored(m.to) && (!vacated || outcomes[next] == moveDone):
			outcomes[i] = moveTaken
		case !fresh && inCycle(moves, bySource, i):
			outcomes[i] = moveCycle
		}
		targets[m.to] = true
	}
	return outcomes
}

func inCycle[Name comparable](moves []move[Name], bySource map[Name]int, start int) bool {
	at := start
	for range moves {
		next, chained := bySource[moves[at].to]
		if !chained || moves[at].remove {
			return false
		}
		if at = next; at == start {
			return true
		}
	}
	return false
}
