package report

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// How often progress is shown: redrawn in place on a terminal, and as plain lines in a log.
const (
	terminalInterval = 250 * time.Millisecond
	logInterval      = 10 * time.Second
)

// Progress shows how far long work has come. Work that ends within one interval shows nothing.
type Progress struct {
	out      io.Writer
	verb     string
	terminal bool
	interval time.Duration

	total      int64
	done       atomic.Int64
	stop, over chan struct{}
}

// NewProgress describes work such as "migrating".
func NewProgress(out io.Writer, verb string, terminal bool) *Progress {
	p := &Progress{out: out, verb: verb, terminal: terminal, interval: logInterval}
	if terminal {
		p.interval = terminalInterval
	}
	return p
}

// Start begins work on total bytes.
func (p *Progress) Start(total int64) {
	p.Stop()
	p.total, p.stop, p.over = total, make(chan struct{}), make(chan struct{})
	p.done.Store(0)
	go p.show(time.Now())
}

// Advance may be called from several goroutines.
func (p *Progress) Advance(bytes int64) { p.done.Add(bytes) }

// Stop ends the display, and clears it from a terminal.
func (p *Progress) Stop() {
	if p.stop != nil {
		close(p.stop)
		<-p.over
		p.stop = nil
	}
}

func (p *Progress) show(started time.Time) {
	const clearLine = "\r\x1b[K"
	defer close(p.over)
	ticker := time.NewTicker(p.interval)
	defer ticker.Stop()
	for shown := false; ; shown = true {
		select {
		case <-p.stop:
			if shown && p.terminal {
				_, _ = io.WriteString(p.out, clearLine)
			}
			return
		case <-ticker.C:
			line := progressLine(p.verb, p.done.Load(), p.total, time.Since(started))
			if p.terminal {
				_, _ = io.WriteString(p.out, clearLine+line)
			} else {
				_, _ = io.WriteString(p.out, line+"\n")
			}
		}
	}
}

func progressLine(verb string, done, total int64, elapsed time.Duration) string {
	line := fmt.Sprintf("%s: %d%%, %s of %s", verb, 100*done/max(total, 1), Bytes(done), Bytes(total))
	if done <= 0 {
		return line
	}
	rate := float64(done) / elapsed.Seconds()
	left := time.Duration(float64(total-done) / rate * float64(time.Second)).Round(time.Second)
	return fmt.Sprintf("%s, %s/s, %s left", line, Bytes(int64(rate)), left)
}
