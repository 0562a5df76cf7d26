CREATE TABLE `journal_entries` (
	`journal` text NOT NULL,
	`seq` integer NOT NULL,
	`value` text NOT NULL,
	PRIMARY KEY(`journal`, `seq`)
);
--> statement-breakpoint
CREATE TABLE `sessions` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`command` text,
	`template` text,
	`cwd` text NOT NULL,
	`scrollback_bytes` integer NOT NULL,
	`created_at` integer NOT NULL,
	`activity` text NOT NULL,
	`activity_changed_at` integer NOT NULL,
	`turn_started_at` integer NOT NULL,
	`stop` text,
	`exit_code` integer,
	`ended_at` integer,
	`size` text NOT NULL,
	`output_end` integer NOT NULL,
	`last_output_at` integer
);
