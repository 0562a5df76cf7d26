ALTER TABLE `sessions` ADD `role` text DEFAULT 'worker' NOT NULL;--> statement-breakpoint
ALTER TABLE `sessions` ADD `keep_awake` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `sessions` ADD `work_item` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `blocked` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `launch` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `agent` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `signals` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `dialog` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `conversation` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `transcript` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `homes` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `last_reply` text;