package lib

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// Packages log and log/slog ask the real stack who called them, so cells get versions that name the cell.
func init() {
	for name, then := range map[string]func(string){
		"Print": func(string) {},
		"Panic": func(message string) { panic(message) },
		"Fatal": func(string) { rt.Exit(1) },
	} {
		emit := func(l *log.Logger, message string) {
			_ = output(l, 1, message) // as in package log
			then(message)
		}
		maps.Copy(substitutes, map[string]any{
			"log." + name:                  func(v ...any) { emit(log.Default(), fmt.Sprint(v...)) },
			"log." + name + "f":            func(format string, v ...any) { emit(log.Default(), fmt.Sprintf(format, v...)) },
			"log." + name + "ln":           func(v ...any) { emit(log.Default(), fmt.Sprintln(v...)) },
			"(*log.Logger)." + name:        func(l *log.Logger, v ...any) { emit(l, fmt.Sprint(v...)) },
			"(*log.Logger)." + name + "f":  func(l *log.Logger, format string, v ...any) { emit(l, fmt.Sprintf(format, v...)) },
			"(*log.Logger)." + name + "ln": func(l *log.Logger, v ...any) { emit(l, fmt.Sprintln(v...)) },
		})
	}
	for name, level := range map[string]slog.Level{"Debug": slog.LevelDebug, "Info": slog.LevelInfo, "Warn": slog.LevelWarn, "Error": slog.LevelError} {
		none := context.Background()
		maps.Copy(substitutes, map[string]any{
			"log/slog." + name:             func(msg string, args ...any) { record(slog.Default(), none, level, msg, args...) },
			"log/slog." + name + "Context": func(ctx context.Context, msg string, args ...any) { record(slog.Default(), ctx, level, msg, args...) },
			"(*log/slog.Logger)." + name:   func(l *slog.Logger, msg string, args ...any) { record(l, none, level, msg, args...) },
			"(*log/slog.Logger)." + name + "Context": func(l *slog.Logger, ctx context.Context, msg string, args ...any) {
				record(l, ctx, level, msg, args...)
			},
		})
	}
	maps.Copy(substitutes, map[string]any{
		"log.Output":                  func(depth int, message string) error { return output(log.Default(), depth, message) },
		"(*log.Logger).Output":        output,
		"(*log/slog.Logger).Log":      record,
		"(*log/slog.Logger).LogAttrs": recordAttrs,
		"log/slog.Log": func(ctx context.Context, level slog.Level, msg string, args ...any) {
			record(slog.Default(), ctx, level, msg, args...)
		},
		"log/slog.LogAttrs": func(ctx context.Context, level slog.Level, msg string, attrs ...slog.Attr) {
			recordAttrs(slog.Default(), ctx, level, msg, attrs...)
		},
		"log/slog.NewRecord":       newRecord,
		"(log/slog.Record).Source": sourceOf,
		"log/slog.NewTextHandler": func(w io.Writer, opts *slog.HandlerOptions) *slog.TextHandler {
			return slog.NewTextHandler(w, withCellSources(opts))
		},
		"log/slog.NewJSONHandler": func(w io.Writer, opts *slog.HandlerOptions) *slog.JSONHandler {
			return slog.NewJSONHandler(w, withCellSources(opts))
		},
	})
}

// loggerLocks stands in for the lock inside each logger that prints positions.
var loggerLocks sync.Map

func output(l *log.Logger, depth int, message string) error {
	const fileFlags = log.Lshortfile | log.Llongfile
	flags, prefix := l.Flags(), l.Prefix()
	if flags&fileFlags == 0 {
		return l.Output(depth, message)
	}
	if flags&log.Lmsgprefix != 0 {
		prefix, message = "", prefix+message
	}
	_, file, line, ok := caller(depth - 1)
	if !ok {
		file = "???"
	}
	lock, _ := loggerLocks.LoadOrStore(l, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	return log.New(l.Writer(), prefix, flags&^fileFlags).Output(0, fmt.Sprintf("%s:%d: %s", file, line, message))
}

//nolint:revive // the receiver comes first
func record(l *slog.Logger, ctx context.Context, level slog.Level, msg string, args ...any) {
	if ctx == nil {
		ctx = context.Background()
	}
	if l.Enabled(ctx, level) {
		noted := rt.RecordPC()
		defer func(outer uintptr) { *noted = outer }(*noted) // a handler may log too
		pc, _, _, _ := caller(0)
		r := newRecord(time.Now(), level, msg, pc)
		r.Add(args...)
		_ = l.Handler().Handle(ctx, r) // as in package slog
	}
}

//nolint:revive // the receiver comes first
func recordAttrs(l *slog.Logger, ctx context.Context, level slog.Level, msg string, attrs ...slog.Attr) {
	args := make([]any, len(attrs))
	for i, attr := range attrs {
		args[i] = attr
	}
	record(l, ctx, level, msg, args...)
}

func newRecord(t time.Time, level slog.Level, msg string, pc uintptr) slog.Record {
	*rt.RecordPC() = pc
	return slog.NewRecord(t, level, msg, pc)
}

func sourceOf(r slog.Record) *slog.Source {
	if s := siteAt(r.PC); s != nil {
		return &slog.Source{Function: s.frame.Function, File: s.frame.File, Line: s.frame.Line}
	}
	return r.Source()
}

// withCellSources fills in the source that a compiled handler finds empty for a cell's record.
// The handler does not show ReplaceAttr the record, so this takes the goroutine's latest.
func withCellSources(opts *slog.HandlerOptions) *slog.HandlerOptions {
	if opts == nil || !opts.AddSource {
		return opts
	}
	changed, replace := *opts, opts.ReplaceAttr
	changed.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
		if source, ok := a.Value.Any().(*slog.Source); ok && source != nil && *source == (slog.Source{}) && a.Key == slog.SourceKey {
			if noted := sourceOf(slog.Record{PC: *rt.RecordPC()}); noted != nil {
				a.Value = slog.AnyValue(noted)
			}
		}
		if replace == nil {
			return a
		}
		return replace(groups, a)
	}
	return &changed
}
