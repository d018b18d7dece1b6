package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// streams connects a command's three standard files to readers and writers.
type streams struct {
	theirs, ours []*os.File
	copies       sync.WaitGroup

	mu       sync.Mutex
	detached bool
}

func openStreams(c Cmd) (*streams, error) {
	s := &streams{}
	err := errors.Join(s.feed(c.Stdin), s.drain(c.Stdout))
	if err == nil && c.Stderr == c.Stdout {
		s.theirs = append(s.theirs, s.theirs[1])
	} else {
		err = errors.Join(err, s.drain(c.Stderr))
	}
	if err != nil {
		s.handedOver()
		s.finish()
		return nil, err
	}
	return s, nil
}

func (s *streams) feed(from io.Reader) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.theirs, s.ours = append(s.theirs, r), append(s.ours, w)
	go func() {
		if from != nil {
			_, _ = io.Copy(w, from) // a command need not read its input
		}
		_ = w.Close()
	}()
	return nil
}

func (s *streams) drain(to io.Writer) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.theirs, s.ours = append(s.theirs, w), append(s.ours, r)
	s.copies.Go(func() {
		buf := make([]byte, 32<<10)
		for {
			n, err := r.Read(buf)
			s.mu.Lock()
			if n > 0 && to != nil && !s.detached {
				_, _ = to.Write(buf[:n]) // a failing log must not block the command
			}
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	})
	return nil
}

func (s *streams) handedOver() {
	for _, f := range s.theirs {
		_ = f.Close()
	}
}

// detach lets output in flight arrive, then discards whatever strays print.
func (s *streams) detach(grace time.Duration) {
	time.Sleep(grace)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.detached = true
}

// finish waits for the output. The deadline covers a pipe that was passed to a
// process outside the command's tree.
func (s *streams) finish() {
	for _, f := range s.ours {
		_ = f.SetDeadline(time.Now().Add(2 * time.Second))
	}
	s.copies.Wait()
	for _, f := range s.ours {
		_ = f.Close()
	}
}
