CREATE TABLE `audit_entries` (
	`seq` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`at` integer NOT NULL,
	`actor` text NOT NULL,
	`actor_kind` text NOT NULL,
	`token_id` text,
	`via` text NOT NULL,
	`operation` text NOT NULL,
	`outcome` text NOT NULL,
	`target` text,
	`reason` text,
	`detail` text,
	`request_id` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `audit_by_actor` ON `audit_entries` (`actor`);--> statement-breakpoint
CREATE INDEX `audit_by_target` ON `audit_entries` (`target`);--> statement-breakpoint
CREATE INDEX `audit_by_operation` ON `audit_entries` (`operation`);--> statement-breakpoint
CREATE TABLE `accounts` (
	`id` text PRIMARY KEY NOT NULL,
	`username` text NOT NULL,
	`identity_ref` text NOT NULL,
	`display_name` text NOT NULL,
	`password_hash` text,
	`scopes` text NOT NULL,
	`disabled` integer NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `accounts_username_unique` ON `accounts` (`username`);--> statement-breakpoint
CREATE UNIQUE INDEX `accounts_identityRef_unique` ON `accounts` (`identity_ref`);--> statement-breakpoint
CREATE TABLE `tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`digest` text NOT NULL,
	`kind` text NOT NULL,
	`name` text NOT NULL,
	`actor` text NOT NULL,
	`actor_kind` text NOT NULL,
	`account_id` text,
	`session_id` text,
	`scopes` text NOT NULL,
	`created_by` text NOT NULL,
	`created_at` integer NOT NULL,
	`expires_at` integer,
	`last_used_at` integer,
	`revoked_at` integer,
	`revoked_reason` text,
	FOREIGN KEY (`account_id`) REFERENCES `accounts`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_digest_unique` ON `tokens` (`digest`);--> statement-breakpoint
CREATE INDEX `tokens_by_session` ON `tokens` (`session_id`);--> statement-breakpoint
CREATE INDEX `tokens_by_account` ON `tokens` (`account_id`);