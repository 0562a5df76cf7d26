import solid from "@solidjs/vite-plugin";
import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  plugins: [solid()],
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The content security policy allows files, not data: URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 600,
    // The terminal shares the engine's guards, and has no use for the emulator that their module imports.
    rolldownOptions: { treeshake: { moduleSideEffects: (id) => !id.includes("@xterm/headless") } },
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8910", ws: true } } },
});
