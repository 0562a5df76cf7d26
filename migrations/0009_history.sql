CREATE TABLE `history` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`created_at` integer NOT NULL,
	`ended_at` integer,
	`end_reason` text,
	`exit_code` integer,
	`cwd` text,
	`command` text,
	`template` text,
	`role` text DEFAULT 'worker' NOT NULL,
	`work_item` text,
	`conversation` text,
	`economics` text,
	`log_bytes` integer DEFAULT 0 NOT NULL,
	`chore` text
);
--> statement-breakpoint
CREATE INDEX `history_created_at` ON `history` (`created_at`);--> statement-breakpoint
CREATE INDEX `history_chore` ON `history` (`chore`);