-- One way to waste cores for each argument.
{-# LANGUAGE BangPatterns #-}
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Debug.Trace
import GHC.Conc
import GHC.Stats
import System.Environment
import System.Mem

-- It allocates nothing, so it cannot be stopped for a collection.
spin :: Int -> Int -> Int
spin steps = go steps
  where
    go 0 !sum' = sum'
    go left !sum' = go (left - 1) (sum' * 3 + left)
{-# NOINLINE spin #-}

spark :: Int -> IO ()
spark value = evaluate (value `par` ())
{-# NOINLINE spark #-}

sparkAndUse :: Int -> Int -> IO ()
sparkAndUse sparks seed = let value = spin 2000 seed in replicateM_ sparks (spark value) >> void (evaluate value)

marked :: String -> IO a -> IO a
marked name = bracket_ (traceEventIO ("START " ++ name)) (traceEventIO ("STOP " ++ name))

threads :: IO ()
threads = do
  done <- newEmptyMVar
  forM_ [1 .. 4 :: Int] $ \n -> do
    thread <- forkIO $ marked (show n ++ " request") (threadDelay 20000) >> putMVar done ()
    labelThread thread ("worker " ++ show n)
  marked "waiting" (replicateM_ 4 (takeMVar done))

-- Prints how long the runtime says that it waited for the other engine. On a busy machine the
-- collection may come before the loop or after it, and then it tries again.
late :: IO ()
late = do
  started <- newIORef False
  ended <- newEmptyMVar
  steps <- readIO "300000000"
  _ <- forkOn 1 $ do
    myThreadId >>= (`labelThread` "tight loop")
    writeIORef started True
    putMVar ended $! spin steps 1
  let awaitStart = yield >> readIORef started >>= (`unless` awaitStart)
  awaitStart >> performMinorGC
  waited <- gcdetails_sync_elapsed_ns . gc <$> getRTSStats
  _ <- takeMVar ended
  if waited > 20000000 then print waited else late

onFirstEngine :: IO () -> IO ()
onFirstEngine action = do
  done <- newEmptyMVar
  _ <- forkOn 0 (action `finally` putMVar done ())
  takeMVar done

main :: IO ()
main = do
  [fault] <- getArgs
  case fault of
    -- Only an idle engine finds that a spark has fizzled.
    "fizzle" -> mapM_ (sparkAndUse 1) [1 .. 4000] >> threadDelay 10000
    "overflow" -> sparkAndUse 100000 1
    "dud" -> forM_ [1 .. 4000] $ \n -> evaluate (spin 2000 n) >>= spark
    -- The engine is idle for a moment at exit, and would run those that are left. So it is in performGC.
    "collected" -> forM_ [1 .. 4000] (spark . spin 2000) >> void (evaluate (length (reverse [1 .. 200000 :: Int])))
    "threads" -> threads
    _ -> onFirstEngine late
